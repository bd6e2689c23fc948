package lifecycle

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/hatalos/pulumi-hatalos/internal/lifecycle/diagnose"
	"github.com/hatalos/pulumi-hatalos/internal/lifecycle/liveconfig"
	"github.com/hatalos/pulumi-hatalos/internal/lifecycle/planner"
)

// tryBackupDirectory fails in the deployment that names a bad folder, and not in a later one that needs it.
func (r *rollout) tryBackupDirectory() error {
	if r.want.BackupDirectory == "" {
		return nil
	}
	file, err := createPartial(LocalPath(r.want.BackupDirectory))
	if err != nil {
		return fmt.Errorf("backup.directory: %w; name a folder that can be written to", err)
	}
	return errors.Join(file.Close(), os.Remove(file.Name()))
}

// backUp saves a snapshot before a step that puts a control plane or the stored data at risk.
func (r *rollout) backUp(ctx context.Context, s *survey, step planner.Step) error {
	if r.want.BackupDirectory == "" || s.voter == nil || !risky(step) {
		return nil
	}
	subject := s.nodes[step.Nodes[0].Address]
	path := r.snapshotPath(string(step.Action), &subject.machine)
	source := s.voter
	goal := r.goal(diagnose.Etcd, "a snapshot of etcd from "+source.String(), &source.machine)
	err := diagnose.Wait(ctx, goal, func(ctx context.Context) error {
		return saveSnapshot(ctx, r.talos.Node(source.Address), path, r.timeout)
	})
	if err != nil {
		return fmt.Errorf("backup.directory: %s was left alone, since no snapshot could be saved first: %w", subject, err)
	}
	return nil
}

// risky leaves out the components that store nothing, and the removal of a node that has left etcd.
func risky(step planner.Step) bool {
	subject := step.Nodes[0]
	switch step.Action {
	case planner.Join, planner.Configure, planner.Upgrade:
		return subject.ControlPlane
	case planner.Evict, planner.Remove:
		return subject.Membership != planner.NoMember
	default:
		return step.Component == liveconfig.APIServer
	}
}

// snapshotPath sorts by time, and says what the snapshot came before.
func (r *rollout) snapshotPath(before string, m *machine) string {
	stamp := time.Now().UTC().Format("20060102T150405.000Z")
	return filepath.Join(LocalPath(r.want.BackupDirectory), fmt.Sprintf("etcd-%s-before-%s-%s.snapshot", stamp, before, url.PathEscape(m.String())))
}

// saveSurvivors returns the advice for a cluster without quorum. A member still gives a snapshot then.
func (r *rollout) saveSurvivors(ctx context.Context) string {
	lines := []string{"etcd has no quorum. Wipe nothing yet: a control plane that is left may hold the last copy of the data."}
	for _, rec := range r.records {
		if rec.report == nil || !rec.report.Etcd.HasData {
			continue
		}
		path := r.snapshotPath("recovery", &rec.machine)
		if r.want.BackupDirectory != "" && saveSnapshot(ctx, r.talos.Node(rec.Address), path, r.timeout) == nil {
			lines = append(lines, fmt.Sprintf("The data of %s was saved to %s.", rec, path))
		} else {
			lines = append(lines, fmt.Sprintf("Save the data of %s with %s.", rec, saveCommands(&rec.machine)))
		}
	}
	return strings.Join(append(lines, "Bring a majority of the control planes back. If they are gone for good and you have a snapshot, "+
		"wipe or replace the rest and set recovery.snapshot."), "\n")
}

func saveCommands(m *machine) string {
	return fmt.Sprintf("`talosctl --nodes %s etcd snapshot etcd.snapshot`, or if its etcd does not run, "+
		"`talosctl --nodes %[1]s copy /var/lib/etcd/member/snap/db .`", m.Address)
}
