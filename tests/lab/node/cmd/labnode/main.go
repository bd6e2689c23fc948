// Command labnode is one stand-in Talos machine. See package machine for how to start it.
package main

import (
	"log"
	"os"
	"runtime"
	"syscall"

	"github.com/hatalos/pulumi-hatalos/tests/lab/node/internal/boot"
)

// The parent-death signal that ties the machine to its lab belongs to the first thread, and survives an exec only
// from there.
func init() { runtime.LockOSThread() }

func main() {
	log.SetFlags(log.Ltime | log.Lmicroseconds)
	if len(os.Args) != 2 {
		log.Fatal("usage: labnode SPECFILE")
	}
	// A machine knows nothing of its host's proxies or credentials.
	os.Clearenv()

	ending, err := boot.Run(os.Args[1])
	if err == nil && ending == boot.Reboot {
		// Like a reboot, an exec forgets all memory and closes every socket.
		err = syscall.Exec("/proc/self/exe", os.Args, nil)
	}
	if err != nil {
		log.Fatal(err)
	}
}
