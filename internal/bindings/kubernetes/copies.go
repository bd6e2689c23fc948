package kubernetes

import (
	"bytes"
	"os"
	"path/filepath"
)

// The provider writes its kubeconfig to the temporary folder as it starts, and never removes that. It reads the copy
// only for kinds of chart that the package does not use. A mark tells these copies from those of others' providers.
const (
	copyMark      = "hatalos.io/temporary-copy"
	markExtension = "\nextensions: [{name: " + copyMark + ", extension: {}}]\n"
)

// RemoveCopies deletes the copies that the package's providers have left, in this run or in one that was killed.
func RemoveCopies() {
	// The folder is shared, so files may be another user's or vanish meanwhile.
	entries, _ := os.ReadDir(os.TempDir())
	for _, entry := range entries {
		if named, _ := filepath.Match("kubeconfig[0-9]*", entry.Name()); !named || !entry.Type().IsRegular() {
			continue
		}
		path := filepath.Join(os.TempDir(), entry.Name())
		if text, _ := os.ReadFile(path); bytes.Contains(text, []byte(copyMark)) { //nolint:gosec // It is only searched.
			_ = os.Remove(path)
		}
	}
}
