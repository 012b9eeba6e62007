package uvdata

// TrueTelescope corrects the name that a file gives for data at a frequency in
// Hz. The EHT's files claim to be the VLBA's, whose receivers end at 90 GHz.
func TrueTelescope(name string, frequency float64) string {
	if name == "VLBA" && frequency > 200e9 {
		return "EHT"
	}
	return name
}
