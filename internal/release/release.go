// Package release says which version of hatalos this is, and where its plugin comes from.
package release

import (
	"path/filepath"
	"regexp"
)

// Version is raised before each tag, since Go programs and builds from a git URL take it from here.
// The Makefile reads this line, and has the linker replace it when given another VERSION.
var Version = "0.1.0"

const (
	// Name is that of the Pulumi package and of its plugin.
	Name = "hatalos"
	// Module is the Go module, and the repository.
	Module = "github.com/hatalos/pulumi-hatalos"
	// DownloadURL is Pulumi's name for the repository's releases on GitHub.
	DownloadURL = "github://api.github.com/hatalos/pulumi-hatalos"
)

var installedSource = regexp.MustCompile(`^resource-.+\.git-v(\d+\.\d+\.\d+.*)$`)

// VersionOf returns the version of a plugin that was compiled in a folder. Where Pulumi cloned that folder from a git
// URL, it is the version in the folder's name: an SDK asks for the plugin by it, and it may stand for a commit.
func VersionOf(sourceDir string) string {
	if match := installedSource.FindStringSubmatch(filepath.Base(sourceDir)); match != nil {
		return match[1]
	}
	return Version
}
