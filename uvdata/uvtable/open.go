// Package uvtable reads and writes visibilities as text: the EHT's csv and txt,
// the tables of eht-imaging, frank, galario and uvplot, and any table with a
// header row. Importing it registers the format with uvdata.
package uvtable
