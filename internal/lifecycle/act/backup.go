package act

import (
	"context"
	"fmt"
	"net/url"
	"path/filepath"
	"strings"
	"time"

	"github.com/hatalos/pulumi-hatalos/internal/lifecycle/diagnose"
	"github.com/hatalos/pulumi-hatalos/internal/lifecycle/liveconfig"
	"github.com/hatalos/pulumi-hatalos/internal/lifecycle/observe"
	"github.com/hatalos/pulumi-hatalos/internal/lifecycle/planner"
	"github.com/hatalos/pulumi-hatalos/internal/lifecycle/snapshot"
)

// backUp saves a snapshot before a step that puts a control plane or the stored data at risk.
func (a *Actor) backUp(ctx context.Context, s *observe.Survey, step planner.Step) error {
	if a.Want.BackupDirectory == "" || s.Voter == nil || !risky(step) {
		return nil
	}
	subject := s.Nodes[step.Nodes[0].Address]
	path := a.snapshotPath(string(step.Action), subject)
	source := s.Voter
	goal := a.Goal(diagnose.Etcd, "a snapshot of etcd from "+source.String(), source)
	err := diagnose.Wait(ctx, goal, func(ctx context.Context) error {
		return snapshot.Save(ctx, a.Talos.Node(source.Address), path, a.Timeout)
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
	case planner.RemoveMember, planner.Remove:
		return subject.Membership != planner.NoMember
	default:
		return step.Component == liveconfig.APIServer
	}
}

// snapshotPath sorts by time, and says what the snapshot came before.
func (a *Actor) snapshotPath(before string, n *observe.Node) string {
	stamp := time.Now().UTC().Format("20060102T150405.000Z")
	return filepath.Join(snapshot.LocalPath(a.Want.BackupDirectory), fmt.Sprintf("etcd-%s-before-%s-%s.snapshot", stamp, before, url.PathEscape(n.String())))
}

// SaveSurvivors returns the advice for a cluster without quorum. A member still gives a snapshot then.
func (a *Actor) SaveSurvivors(ctx context.Context) string {
	lines := []string{"etcd has no quorum. Wipe nothing yet: a control plane that is left may hold the last copy of the data."}
	for _, n := range a.Nodes {
		if n.Report == nil || !n.Report.Etcd.HasData {
			continue
		}
		path := a.snapshotPath("recovery", n)
		if a.Want.BackupDirectory != "" && snapshot.Save(ctx, a.Talos.Node(n.Address), path, a.Timeout) == nil {
			lines = append(lines, fmt.Sprintf("The data of %s was saved to %s.", n, path))
		} else {
			lines = append(lines, fmt.Sprintf("Save the data of %s with %s.", n, snapshot.SaveCommands(n.Address)))
		}
	}
	return strings.Join(append(lines, "Bring a majority of the control planes back. If they are gone for good and you have a snapshot, "+
		"wipe or replace the rest and set recovery.snapshot."), "\n")
}
