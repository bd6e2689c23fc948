package stack

import (
	"bytes"
	"io"
)

// pathRemark is in the warning that Pulumi gives each time it starts a plugin from PATH, where all the lab's are.
const pathRemark = " from $PATH at "

// withoutPathRemarks passes on all other lines.
type withoutPathRemarks struct {
	to   io.Writer
	line []byte
}

func (w *withoutPathRemarks) Write(data []byte) (int, error) {
	for part := range bytes.Lines(data) {
		w.line = append(w.line, part...)
		if bytes.HasSuffix(part, []byte("\n")) {
			if err := w.flush(); err != nil {
				return 0, err
			}
		}
	}
	return len(data), nil
}

func (w *withoutPathRemarks) flush() (err error) {
	if !bytes.Contains(w.line, []byte(pathRemark)) {
		_, err = w.to.Write(w.line)
	}
	w.line = w.line[:0]
	return err
}
