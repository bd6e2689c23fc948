package providers

import (
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"fmt"
	"sync"
)

// packers saves a megabyte of garbage for each node.
var packers = sync.Pool{New: func() any {
	writer, _ := gzip.NewWriterLevel(nil, gzip.BestCompression) // The level is valid.
	return writer
}}

// UserData returns a config as base64 of gzip, which Talos unpacks on every platform.
// The limit is the platform's, in bytes before base64.
func UserData(node, config string, limit int) (string, error) {
	var packed bytes.Buffer
	writer := packers.Get().(*gzip.Writer)
	defer packers.Put(writer)
	writer.Reset(&packed)
	if _, err := writer.Write([]byte(config)); err != nil {
		return "", err
	}
	if err := writer.Close(); err != nil {
		return "", err
	}
	if packed.Len() > limit {
		return "", fmt.Errorf("configPatches: the user data of %s is %d bytes when compressed and the limit is %d; "+
			"move inline manifests and files out of the patches", node, packed.Len(), limit)
	}
	return base64.StdEncoding.EncodeToString(packed.Bytes()), nil
}
