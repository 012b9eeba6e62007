// Plugin shows how a program adds a format of its own to visage's. It prints a
// file of any of them as a uv-table.
package main

import (
	"context"
	"log"
	"os"

	"github.com/visage/visage/uvdata"
	_ "github.com/visage/visage/uvdata/all" // visage's own formats
	"github.com/visage/visage/uvdata/uvtable"
)

func main() {
	set, err := uvdata.LoadAll(context.Background(), os.Args[1:], uvdata.Selection{}, nil)
	if err == nil {
		err = uvtable.Write(os.Stdout, set, uvtable.CSV)
	}
	if err != nil {
		log.Fatal(err)
	}
}
