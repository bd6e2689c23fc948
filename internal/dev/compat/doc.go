// Package compat finds changes that would break users' programs and scripts. It lists what the Go API, schema.json and
// the Makefile promise, one promise a line, and compares that with the list recorded in api.txt. Only tests use it.
package compat
