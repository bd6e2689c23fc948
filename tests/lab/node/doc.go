// Package node holds the lab's stand-in for a Talos machine, and the tests that check it with plain talosctl and
// kubectl. The program is cmd/labnode; internal/boot is the place to start reading. docs/lab-node.md says where it
// differs from Talos.
package node
