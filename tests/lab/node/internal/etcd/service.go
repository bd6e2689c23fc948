// Package etcd runs a control plane's real etcd the way Talos does: how it starts, joins and leaves, and the VIP
// election that rests on it.
package etcd

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"os"
	"sync"
	"sync/atomic"
	"time"

	machineapi "github.com/siderolabs/talos/pkg/machinery/api/machine"
	"github.com/siderolabs/talos/pkg/machinery/resources/etcd"
	"go.etcd.io/etcd/etcdutl/v3/snapshot"
	"go.uber.org/zap"

	"github.com/hatalos/pulumi-hatalos/tests/lab/machine"
	"github.com/hatalos/pulumi-hatalos/tests/lab/node/internal/host"
)

// ServiceID is etcd's name among the Talos services.
const ServiceID = "etcd"

const (
	restartPause  = 5 * time.Second
	healthPeriod  = 20 * time.Second
	healthTimeout = 15 * time.Second
)

// ErrHasData is why a node that is or was a member cannot bootstrap.
var ErrHasData = errors.New("etcd data directory is not empty")

// Service is etcd on one node.
type Service struct {
	host     *host.Host
	memberID atomic.Uint64

	mu      sync.Mutex
	running *host.Group
}

// New returns the service, stopped.
func New(h *host.Host) *Service { return &Service{host: h} }

// DataDir is what Talos calls /var/lib/etcd.
func (s *Service) DataDir() string { return s.host.Disk.Path(host.EphemeralPartition, "etcd") }

// SnapshotPath is where an uploaded snapshot waits for a recovering bootstrap.
func (s *Service) SnapshotPath() string {
	return s.host.Disk.Path(host.EphemeralPartition, "etcd.snapshot")
}

// HasData reports whether the data directory holds anything.
func (s *Service) HasData() bool {
	entries, _ := os.ReadDir(s.DataDir())
	return len(entries) > 0
}

// Start runs etcd on its data, or else joins whichever cluster it can find.
func (s *Service) Start() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.restart(nil)
}

// Bootstrap restarts etcd as a new cluster of one. Like Talos, it looks no further than its own disk.
func (s *Service) Bootstrap(request *machineapi.BootstrapRequest) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.HasData() {
		return ErrHasData
	}
	detail := ""
	if request.GetRecoverEtcd() {
		detail = "recover"
	}
	s.host.Record(machine.Bootstrapped, detail)
	s.restart(request)
	return nil
}

// Stop ends etcd until the next boot or bootstrap.
func (s *Service) Stop() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.running != nil {
		s.running.Stop()
		s.running = nil
		s.host.SetService(ServiceID, host.Finished, "Service finished successfully")
	}
}

func (s *Service) restart(bootstrap *machineapi.BootstrapRequest) {
	s.running.Stop()
	s.running = host.NewGroup(context.Background())
	s.running.Go(func(ctx context.Context) {
		if err := s.run(ctx, bootstrap); err != nil && ctx.Err() == nil {
			log.Println("etcd:", err)
			s.host.SetService(ServiceID, host.Failed, "Failed to run pre stage: "+err.Error())
		}
	})
}

func (s *Service) run(ctx context.Context, bootstrap *machineapi.BootstrapRequest) error {
	if err := os.MkdirAll(s.DataDir(), 0o700); err != nil {
		return err
	}
	spec, ok := s.awaitSpec(ctx)
	if !ok {
		return nil
	}
	helpers := host.NewGroup(ctx)
	defer helpers.Stop()
	if err := s.keepCertificates(helpers); err != nil {
		return err
	}
	flags, err := s.flags(spec)
	if err != nil {
		return err
	}
	if bootstrap.GetRecoverEtcd() {
		if err := s.restore(spec, bootstrap.GetRecoverSkipHashCheck()); err != nil {
			return fmt.Errorf("error recovering from the snapshot: %w", err)
		}
	}
	switch {
	case s.HasData():
	case bootstrap != nil:
		flags["initial-cluster-state"], flags["initial-cluster"] = "new", clusterOfOne(spec)
	default:
		learner, ok := s.join(ctx, spec)
		if !ok {
			return nil
		}
		flags["initial-cluster-state"], flags["initial-cluster"] = "existing", learner.initialCluster
		helpers.Go(func(ctx context.Context) { s.promote(ctx, learner.id) })
	}

	output, err := s.host.OpenLog(ServiceID)
	if err != nil {
		return err
	}
	defer output.Close()
	s.keepRunning(ctx, flags.Args(), output)
	return nil
}

func (s *Service) awaitSpec(ctx context.Context) (spec etcd.SpecSpec, ok bool) {
	if !s.host.AwaitTimeSync(ctx, ServiceID) {
		return spec, false
	}
	s.host.SetService(ServiceID, host.Waiting, "Waiting for etcd spec")
	s.host.Await(ctx, func(state host.State) bool {
		spec, ok = specOf(state)
		return ok
	})
	if !ok {
		return spec, false
	}
	s.host.Resources.Put(host.Filled(etcd.NewSpec(etcd.NamespaceName, etcd.SpecID), spec))
	return spec, s.host.AwaitImage(ctx, ServiceID, spec.Image)
}

func (s *Service) restore(spec etcd.SpecSpec, skipHashCheck bool) error {
	err := snapshot.NewV3(zap.NewNop()).Restore(snapshot.RestoreConfig{
		SnapshotPath:   s.SnapshotPath(),
		Name:           spec.Name,
		OutputDataDir:  s.DataDir(),
		PeerURLs:       peerURLs(spec),
		InitialCluster: clusterOfOne(spec),
		SkipHashCheck:  skipHashCheck,
	})
	if err != nil {
		return err
	}
	return os.Remove(s.SnapshotPath())
}

// keepRunning restarts etcd with the same flags whenever it exits, which a removed member does for ever.
func (s *Service) keepRunning(ctx context.Context, args []string, output io.Writer) {
	for {
		s.host.SetService(ServiceID, host.Running, "Started task etcd for container etcd")
		checker := host.NewGroup(ctx)
		checker.Go(s.checkHealth)
		err := host.Exec(ctx, s.host.Spec.Etcd, args, output)
		checker.Stop()
		if ctx.Err() != nil {
			return
		}
		message := "Runner Containerd(etcd) exited without error, going to restart it"
		if err != nil {
			message = fmt.Sprintf(`Error running Containerd(etcd), going to restart forever: task "etcd" failed: %v`, err)
		}
		s.host.SetService(ServiceID, host.Waiting, message)
		if !host.Sleep(ctx, restartPause) {
			return
		}
	}
}

// checkHealth notices a loss of quorum as slowly as Talos does, but notices health at once.
func (s *Service) checkHealth(ctx context.Context) {
	member := etcd.NewMember(etcd.NamespaceName, etcd.LocalMemberID)
	defer s.host.Resources.Remove(member)
	client, err := s.Local(ctx)
	if err != nil {
		s.host.SetHealth(ServiceID, err)
		return
	}
	defer client.Close()

	recordUp := sync.OnceFunc(func() { s.host.Record(machine.EtcdUp, "") })
	for pause := time.Duration(0); host.Sleep(ctx, pause); {
		id, err := quorumRead(ctx, client)
		if ctx.Err() != nil {
			return
		}
		if err != nil {
			s.host.Resources.Remove(member)
			pause = 300 * time.Millisecond
		} else {
			s.memberID.Store(id)
			s.host.Resources.Put(host.Filled(etcd.NewMember(etcd.NamespaceName, etcd.LocalMemberID),
				etcd.MemberSpec{MemberID: etcd.FormatMemberID(id)}))
			recordUp()
			pause = healthPeriod
		}
		s.host.SetHealth(ServiceID, err)
	}
}
