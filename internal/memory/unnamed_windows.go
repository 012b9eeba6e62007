package memory

import (
	"crypto/rand"
	"os"
	"path/filepath"

	"golang.org/x/sys/windows"
)

// createUnnamed returns a file that is deleted when the process lets go of it.
func createUnnamed(folder string) (*os.File, error) {
	return os.OpenFile(filepath.Join(folder, ".visage-cache-"+rand.Text()), os.O_RDWR|os.O_CREATE|os.O_EXCL|windows.O_FILE_FLAG_DELETE_ON_CLOSE, 0o600)
}
