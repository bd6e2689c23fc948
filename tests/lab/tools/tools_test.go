package tools

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestCachedFillsOnceAndDiscardsFailures(t *testing.T) {
	t.Setenv("HATALOS_LAB_CACHE", t.TempDir())
	dir, err := Cached(t.Context(), "tool", "v1", func(dir string) error {
		return errors.Join(os.WriteFile(filepath.Join(dir, "half"), nil, 0o600), errors.New("interrupted"))
	})
	require.EqualError(t, err, "interrupted")

	var fills atomic.Int32
	var callers sync.WaitGroup
	for _, key := range []string{"v1", "v1", "v1", "v2"} {
		callers.Go(func() {
			_, err := Cached(t.Context(), "tool", key, func(string) error { fills.Add(1); return nil })
			assert.NoError(t, err)
		})
	}
	callers.Wait()
	assert.EqualValues(t, 2, fills.Load())
	assert.NoFileExists(t, filepath.Join(dir, "half"))
}

func TestCondaWithoutMicromamba(t *testing.T) {
	program := []byte("#!/bin/sh\necho v1.2.3\n")
	sum := sha256.Sum256(program)
	releases := httptest.NewServer(http.FileServerFS(fstest.MapFS{
		"tool-linux": {Data: program},
		"bare":       {Data: fmt.Appendf(nil, "%x", sum)},
		"listed":     {Data: fmt.Appendf(nil, "00  tool-darwin\n%x  _out/tool-linux\n", sum)},
		"wrong":      {Data: []byte("00  tool-linux\n")},
	}))
	defer releases.Close()
	provide := func(t *testing.T, path, version, checksums string) (string, error) {
		t.Setenv("HATALOS_LAB_CACHE", t.TempDir())
		t.Setenv("PATH", path)
		return Conda{
			Name: "tool", Packages: []string{"tool=" + version}, OnPath: Probe{Want: version},
			URL: releases.URL + "/tool-linux", ChecksumURL: releases.URL + "/" + checksums,
		}.Provide(t.Context())
	}

	for _, checksums := range []string{"bare", "listed"} {
		downloaded, err := provide(t, "", "1.2.3", checksums)
		require.NoError(t, err)

		found, err := provide(t, filepath.Dir(downloaded), "1.2.3", "missing")
		require.NoError(t, err)
		assert.Equal(t, downloaded, found, "the right version on PATH is used")

		_, err = provide(t, filepath.Dir(downloaded), "1.3.0", "missing")
		assert.ErrorContains(t, err, "put tool 1.3.0 on PATH, or install micromamba")
	}
	_, err := provide(t, "", "1.2.3", "wrong")
	assert.ErrorContains(t, err, "has the SHA-256")
}
