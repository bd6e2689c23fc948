// Command labtalos is the lab's own part of a real Talos node. What it does depends on the name that it is called by.
package main

import (
	"context"
	"log"
	"os"
	"os/signal"
	"path/filepath"
	"runtime"
	"syscall"
)

// A namespace that is unshared belongs to one thread, which must be the one that goes on to exec.
func init() { runtime.LockOSThread() }

var roles = map[string]func(args []string) error{
	"boot":    boot,
	"trust":   trust,
	"runc":    runc,
	"flannel": flannel,
	"pause":   pause,
}

func main() {
	name := filepath.Base(os.Args[0])
	role, known := roles[name]
	if !known {
		log.Fatalf("labtalos has no role named %s", name)
	}
	if err := role(os.Args[1:]); err != nil {
		log.Fatalf("%s: %v", name, err)
	}
}

// pause holds a pod's namespaces.
func pause([]string) error {
	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGTERM, syscall.SIGINT)
	defer stop()
	<-ctx.Done()
	return nil
}
