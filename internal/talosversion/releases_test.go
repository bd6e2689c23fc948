package talosversion_test

import (
	"testing"

	"github.com/blang/semver"
	"github.com/stretchr/testify/assert"

	"github.com/hatalos/pulumi-hatalos/internal/talosversion"
)

func TestTheTableHasNoGap(t *testing.T) {
	var last talosversion.Release
	for minor := uint64(talosversion.Oldest); minor <= talosversion.Newest; minor++ {
		release, known := talosversion.Of(semver.Version{Major: 1, Minor: minor})
		assert.True(t, known, minor)
		assert.Greater(t, release.NewestKubernetes, last.NewestKubernetes, minor)
		assert.GreaterOrEqual(t, release.Etcd, last.Etcd, minor)
		last = release
	}
	later, known := talosversion.Of(semver.Version{Major: 1, Minor: talosversion.Newest + 1})
	assert.False(t, known)
	assert.Equal(t, last, later)
}

func TestWhichTalosKeepsItsPlaceInTheElection(t *testing.T) {
	for version, want := range map[string]bool{
		"1.9.5": true, "1.12.10": true, "1.12.11": false, "1.13.0-beta.1": true, "1.13.7": true, "1.13.8": false, "1.14.0": false,
	} {
		assert.Equal(t, want, talosversion.KeepsPlaceInVIPQueue(semver.MustParse(version)), version)
	}
}
