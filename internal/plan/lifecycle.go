package plan

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/hatalos/pulumi-hatalos/internal/problem"
)

func (c *Cluster) buildLifecycle(problems *problem.List, req LifecycleRequest) {
	c.Lifecycle = Lifecycle{
		BootstrapTimeout:     parseDuration(problems, "timeouts.bootstrap", req.BootstrapTimeout, 15*time.Minute),
		NodeTimeout:          parseDuration(problems, "timeouts.node", req.NodeTimeout, 15*time.Minute),
		DrainTimeout:         parseDuration(problems, "timeouts.drain", req.DrainTimeout, 10*time.Minute),
		EndpointCheckTimeout: parseDuration(problems, "timeouts.endpointCheck", req.EndpointCheckTimeout, 5*time.Minute),
		CredentialsValidity:  parseValidity(problems, "credentialsValidity", req.CredentialsValidity, 365*day),
		Trigger:              req.Trigger,
		Backup:               buildBackup(problems, req.Backup),
		StartEmpty:           req.StartEmpty,
		Rotate:               Rotate{Kubernetes: strings.TrimSpace(req.Rotate.Kubernetes), Talos: strings.TrimSpace(req.Rotate.Talos)},
		Adopt:                req.Adopt,
	}
	l := &c.Lifecycle
	l.Credentials = buildCredentials(problems, req.Credentials, l.CredentialsValidity)
	l.readRecovery(problems, req.RestoreSnapshot)
	c.readPace(problems, req)
	c.readSkipped(problems, req.Skip)
	if l.Adopt && c.Platform.CreatesMachines {
		problems.Addf("adopt", "on %s the package makes its own machines; list existing servers as machines, with `metal: {}`", c.Platform.Name)
	}
}

func (c *Cluster) readPace(problems *problem.List, req LifecycleRequest) {
	const path = "rollout.maxUnavailable"
	l := &c.Lifecycle
	if typed := strings.TrimSpace(req.MaxUnavailable); typed != "" {
		digits, percent := strings.CutSuffix(typed, "%")
		number, err := strconv.Atoi(strings.TrimSpace(digits))
		switch {
		case err != nil || number < 1 || number > MaxNodes || percent && number > 100:
			problems.Addf(path, "%q is not a count of workers; write a number from 1 up, or a percentage like 10%%", typed)
		case percent:
			l.MaxUnavailable = max(1, (len(c.Nodes)-len(c.ControlPlanes()))*number/100)
		default:
			l.MaxUnavailable = number
		}
	}
	if l.WorkerBatchSize = cmp.Or(req.WorkerBatchSize, l.MaxUnavailable, 1); l.WorkerBatchSize < 1 {
		problems.Addf("rollout.workerBatchSize", "%d workers at a time is no rollout; use 1 or more", l.WorkerBatchSize)
	}
	if l.MaxUnavailable > 0 {
		l.WorkerBatchSize = min(l.WorkerBatchSize, l.MaxUnavailable)
	}
}

// readSkipped takes a node's host name, its name in its pool, or on metal its address.
func (c *Cluster) readSkipped(problems *problem.List, names []string) {
	c.Lifecycle.Skipped = map[string]bool{}
	for i, typed := range names {
		path, name := problem.Index("rollout.skip", i), strings.ToLower(strings.TrimSpace(typed))
		found := slices.IndexFunc(c.Nodes, func(n Node) bool {
			return n.Hostname == name || n.Key == name || n.Machine != nil && n.Machine.Address.V.String() == name
		})
		switch {
		case name == "" || found < 0 && (c.Unknown() || len(c.Nodes) == 0):
		case found < 0:
			problems.Addf(path, "%q is not a node of this cluster; write a worker's name, like %s, or remove it", typed, c.Nodes[len(c.Nodes)-1].Key)
		case c.Nodes[found].Pool.Role == ControlPlane:
			problems.Addf(path, "%s is a control plane, and the others cannot safely change without it; repair or replace it", typed)
		default:
			c.Lifecycle.Skipped[c.Nodes[found].Key] = true
		}
	}
}

func parseValidity(problems *problem.List, path, typed string, fallback time.Duration) time.Duration {
	validity := parseDuration(problems, path, typed, fallback)
	if strings.HasSuffix(strings.TrimSpace(typed), "M") && validity < day {
		problems.Addf(path, "%q could mean months or minutes; write days, like 180d, or a small m for minutes", typed)
	}
	return validity
}

// parseDuration reads Go's form, such as 1h30m, and whole days, such as 90d.
func parseDuration(problems *problem.List, path, typed string, fallback time.Duration) time.Duration {
	text := strings.ToLower(strings.Join(strings.Fields(typed), ""))
	if text == "" {
		return fallback
	}
	scale := int64(1)
	if days, ok := strings.CutSuffix(text, "d"); ok && strings.Trim(days, "0123456789") == "" {
		text, scale = days+"h", 24
	}
	const longest = 10 * 365 * 24 * time.Hour // the life of a cluster's authorities
	duration, err := time.ParseDuration(text)
	if err != nil || duration <= 0 || duration > longest/time.Duration(scale) {
		problems.Addf(path, "%q is not a duration of up to ten years; write one with a unit, like 90s, 15m, 8h or 30d", typed)
		return fallback
	}
	return duration * time.Duration(scale)
}
