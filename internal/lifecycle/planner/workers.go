package planner

import (
	"cmp"
	"slices"
)

// widestLiveBatch bounds how many workers take a change without a reboot at once.
const widestLiveBatch = 32

// joinWorkers has no gate: a control plane's health may depend on pods that need a worker.
func joinWorkers(s State) *Step {
	return do(Join, s.where(func(n Node) bool { return n.wantedWorker() && n.Presence == Blank && !n.Namesake.IsValid() }))
}

func repairWorkers(s State) *Step {
	broken := s.where(func(n Node) bool { return n.ready() && !n.ControlPlane && n.Health == Down && needsConfig(n) })
	if slices.ContainsFunc(broken, needsReboot) {
		broken = first(s.WorkerBatchSize, broken)
	}
	return do(Configure, broken)
}

// removeWorkers waits for new workers, so that the evicted pods have somewhere to go.
func removeWorkers(s State) *Step {
	departing := s.where(func(n Node) bool { return n.Intent == Departing })
	if len(departing) == 0 {
		return nil
	}
	if !s.Kubernetes {
		return s.waitFor(nil)
	}
	if step := s.awaitSuccessors(); step != nil {
		return step
	}
	mayHavePods := slices.ContainsFunc(departing, func(n Node) bool { return !n.Unadopted })
	unready := s.where(func(n Node) bool {
		return n.wantedWorker() && !n.Dead && !n.Namesake.IsValid() && (n.Health < Healthy || n.Unadopted && mayHavePods)
	})
	if len(unready) > 0 {
		return s.waitFor(unready)
	}
	if namesakes := s.where(func(n Node) bool { return n.Intent == Departing && n.Namesake.IsValid() }); len(namesakes) > 0 {
		departing = namesakes
	}
	return do(Remove, first(s.WorkerBatchSize, departing))
}

// redirectWorkers comes before a control plane leaves, since a worker's config may list the control planes.
func redirectWorkers(s State) *Step {
	if !slices.ContainsFunc(s.Nodes, func(n Node) bool { return n.Intent == Departing && n.Membership == Voter }) {
		return nil
	}
	step := s.changeWorkers(Configure, func(n Node) bool { return n.Config == Live }, never)
	if step == nil || step.Action == Wait {
		return nil
	}
	return step
}

func configureWorkers(s State) *Step { return s.changeWorkers(Configure, needsConfig, needsReboot) }

func upgradeWorkers(s State) *Step {
	step := s.changeWorkers(Upgrade, needsUpgrade, always)
	if step != nil && !s.Kubernetes {
		return s.waitFor(nil)
	}
	return step
}

// changeWorkers picks a batch. Workers that are down and not dead count against its size, so running a
// failed rollout again breaks no more of them.
func (s State) changeWorkers(action Action, needs, reboots func(Node) bool) *Step {
	pending := s.where(func(n Node) bool { return n.ready() && !n.ControlPlane && needs(n) })
	if len(pending) == 0 {
		return nil
	}
	if broken := slices.DeleteFunc(slices.Clone(pending), func(n Node) bool { return n.Health > Down }); len(broken) > 0 {
		return do(action, first(s.WorkerBatchSize, broken))
	}
	down := s.where(func(n Node) bool {
		return n.wantedWorker() && !n.Dead && n.Health == Down && (n.Registered || !s.Kubernetes)
	})
	if len(down) >= s.WorkerBatchSize {
		return s.waitFor(down)
	}
	if len(down) == 0 && !slices.ContainsFunc(pending, reboots) {
		// A change that needs no reboot spreads faster as it proves itself on the pool.
		pool := pending[0].Pool
		proven := s.count(func(n Node) bool { return n.wantedWorker() && n.Pool == pool && n.Health == Healthy && !needs(n) })
		if proven > s.WorkerBatchSize {
			ofPool := slices.DeleteFunc(pending, func(n Node) bool { return n.Pool != pool })
			return do(action, first(max(s.WorkerBatchSize, min(proven, widestLiveBatch)), ofPool))
		}
	}
	batch := first(s.WorkerBatchSize-len(down), pending)
	if !slices.ContainsFunc(batch, reboots) {
		return do(action, batch)
	}
	dead := s.where(func(n Node) bool { return n.Dead && n.Health == Down })
	switch room := s.mayBeDown() - len(dead); {
	case room <= 0:
		return do(TooManyDead, dead)
	case room <= len(down):
		return s.waitFor(down)
	default:
		return do(action, first(room-len(down), batch))
	}
}

// mayBeDown allows by default for a tenth of the workers to be dead, and for one in the smallest cluster.
func (s State) mayBeDown() int {
	return cmp.Or(s.MaxUnavailable, s.WorkerBatchSize+max(1, s.count(Node.wantedWorker)/10))
}

func (n Node) wantedWorker() bool { return n.Intent == Wanted && !n.ControlPlane }
