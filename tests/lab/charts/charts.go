// Package charts stands in for the Helm repositories that the lab cannot reach. Its charts are small ones of our own,
// served under upstream's names and versions. Each takes the few values that decide where its pods may run, and keeps
// all of them in the ConfigMap <release>-values.
package charts

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"strings"
)

// library holds a folder for each chart, and under common the files that all of them get.
//
//go:embed all:library
var library embed.FS

// Mirror is a repository that has every chart, as a user's own would.
const Mirror = "https://charts.example.com"

type chart struct {
	repository, name string
	// versions exist upstream. No others are served.
	versions []string
}

var catalog = []chart{
	{"https://helm.cilium.io", "cilium", []string{"1.19.5", "1.19.6"}},
	{"https://kubernetes-sigs.github.io/metrics-server", "metrics-server", []string{"3.13.0", "3.13.1"}},
	{"oci://ghcr.io/rancher/local-path-provisioner/charts", "local-path-provisioner", []string{"0.0.37"}},
	{"https://traefik.github.io/charts", "traefik", []string{"41.2.0", "41.3.0"}},
	{"https://metallb.github.io/metallb", "metallb", []string{"0.16.1"}},
	{"https://kubernetes.github.io/ingress-nginx", "ingress-nginx", []string{"4.15.1"}},
	{"https://kubernetes.github.io/cloud-provider-openstack", "openstack-cloud-controller-manager", []string{"2.34.2"}},
	{"https://kubernetes.github.io/cloud-provider-openstack", "openstack-cinder-csi", []string{"2.34.3"}},
	{"https://kubernetes.github.io/cloud-provider-aws", "aws-cloud-controller-manager", []string{"0.0.11"}},
	{"https://kubernetes-sigs.github.io/aws-ebs-csi-driver", "aws-ebs-csi-driver", []string{"2.64.0"}},
}

// metadata is a Chart.yaml, as JSON.
func (c chart) metadata(version string) string {
	return fmt.Sprintf(`{"apiVersion": "v2", "name": %q, "version": %q}`, c.name, version)
}

// archive packs one version as `helm package` would.
func (c chart) archive(version string) ([]byte, error) {
	var packed bytes.Buffer
	zipped := gzip.NewWriter(&packed)
	files := tar.NewWriter(zipped)
	add := func(name string, content []byte) error {
		err := files.WriteHeader(&tar.Header{Name: path.Join(c.name, name), Mode: 0o644, Size: int64(len(content))})
		if err == nil {
			_, err = files.Write(content)
		}
		return err
	}
	err := add("Chart.yaml", []byte(c.metadata(version)))
	for _, folder := range []string{"library/common", "library/" + c.name} {
		err = errors.Join(err, fs.WalkDir(library, folder, func(name string, entry fs.DirEntry, err error) error {
			if err != nil || entry.IsDir() {
				return err
			}
			content, err := library.ReadFile(name)
			return errors.Join(err, add(strings.TrimPrefix(name, folder), content))
		}))
	}
	err = errors.Join(err, files.Close(), zipped.Close())
	return packed.Bytes(), err
}
