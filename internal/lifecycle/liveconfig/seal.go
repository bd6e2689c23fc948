package liveconfig

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"strings"
)

const sealPrefix = "# hatalos "

// Seal is a comment at the top of a config that the package sends. Talos keeps it, and any edit breaks it. So a run
// can tell what an interrupted one left from what somebody changed by hand. Its JSON is a stored format.
type Seal struct {
	Stack    string `json:"stack"`
	Revision int    `json:"revision"`
	// Running is the schematic and the version that the node ran then, as at the end of an installer's name.
	Running string `json:"running,omitempty"`
}

// On returns a config's text under the seal.
func (s Seal) On(text string) string {
	fields, _ := json.Marshal(s) // It has only strings and a number.
	rest := string(fields) + "\n" + text
	return fmt.Sprintf("%s%x %s", sealPrefix, sha256.Sum256([]byte(rest)), rest)
}

// Seal returns the config's seal, if it has one that is whole.
func (c *Config) Seal() (seal Seal, whole bool) {

	sum, rest, _ := strings.Cut(strings.TrimPrefix(c.source, sealPrefix), " ")
	if sum != fmt.Sprintf("%x", sha256.Sum256([]byte(rest))) {
		return Seal{}, false
	}
	fields, _, _ := strings.Cut(rest, "\n")
	err := json.Unmarshal([]byte(fields), &seal)
	return seal, err == nil
}
