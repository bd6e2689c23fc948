// Package chart says which Helm chart to install with which values, and checks a user's changes to that. It is pure.
package chart

import (
	"cmp"
	"net/url"
	"strings"

	"github.com/blang/semver"

	"github.com/hatalos/pulumi-hatalos/internal/input"
	"github.com/hatalos/pulumi-hatalos/internal/problem"
)

// Source is one version of a chart.
type Source struct {
	// Repository is the URL of a chart repository, or an oci:// path under which the chart lies.
	Repository string
	Name       string
	Version    string
}

// Request is a user's changes to a chart, as typed. Values is YAML or JSON.
type Request struct {
	Version, Repository string
	Values              input.Value[string]
}

// Overrides are a user's changes to a chart, checked. The zero value changes nothing.
type Overrides struct {
	Version, Repository string
	Values              input.Value[Values]
}

// Parse checks the settings at a property path.
func Parse(problems *problem.List, path string, typed Request) Overrides {
	return Overrides{
		Version:    parseVersion(problems, path+".version", typed.Version),
		Repository: parseRepository(problems, path+".repository", typed.Repository),
		Values:     parseValues(problems, path+".values", typed.Values),
	}
}

// Given reports whether the user has changed anything.
func (o Overrides) Given() bool {
	return o.Version != "" || o.Repository != "" || o.Values.Unknown || len(o.Values.V) > 0
}

// Source returns the default with the user's changes.
func (o Overrides) Source(standard Source) Source {
	repository := cmp.Or(o.Repository, standard.Repository)
	if strings.HasPrefix(repository, "oci://") {
		// Projects publish the chart's whole reference, so that is what people paste.
		repository = strings.TrimSuffix(repository, "/"+standard.Name)
	}
	return Source{Repository: repository, Name: standard.Name, Version: cmp.Or(o.Version, standard.Version)}
}

func parseVersion(problems *problem.List, path, typed string) string {
	text := strings.TrimPrefix(strings.ToLower(strings.TrimSpace(typed)), "v")
	if _, err := semver.Parse(text); err != nil && text != "" {
		problems.Addf(path, "%q is not an exact version; write the chart's own, with all three numbers, like 1.19.6", typed)
		return ""
	}
	return text
}

func parseRepository(problems *problem.List, path, typed string) string {
	text := strings.TrimRight(strings.TrimSuffix(strings.TrimSpace(typed), "/index.yaml"), "/")
	if text == "" {
		return ""
	}
	u, err := url.Parse(text)
	if err != nil || u.Host == "" || u.User != nil || u.RawQuery != "" || u.Fragment != "" ||
		u.Scheme != "https" && u.Scheme != "http" && u.Scheme != "oci" {
		// The text is not quoted back, since it may hold a password.
		problems.Addf(path, "write an https, http or oci URL with no credentials and no query, like https://charts.example.com; "+
			"for a private OCI registry, run `helm registry login` first")
		return ""
	}
	return u.String()
}
