package plan

import "github.com/hatalos/pulumi-hatalos/internal/problem"

// Obstacle keeps a cloud from making something, and does no harm to what it has made. Only Guard knows which is new, so
// it decides on the refusal. Its JSON is a stored format.
type Obstacle struct {
	problem.Problem
	// Nodes are the keys of those whose machines cannot be made. Without any, it is a new cluster that cannot.
	Nodes []string `json:"nodes,omitempty"`
	// Likely marks what the cloud cannot be asked about, and so gets a warning only.
	Likely bool `json:"likely,omitempty"`
}

// Obstacles are all that a platform has found.
type Obstacles []Obstacle

// ToCluster adds one that stops a new cluster.
func (o *Obstacles) ToCluster(path, format string, args ...any) {
	*o = append(*o, Obstacle{Problem: problem.New(path, format, args...)})
}

// Suspect adds one that stops a new cluster on some clouds.
func (o *Obstacles) Suspect(path, format string, args ...any) {
	*o = append(*o, Obstacle{Problem: problem.New(path, format, args...), Likely: true})
}

// ToMachines adds one that stops new machines for some nodes.
func (o *Obstacles) ToMachines(nodes []Node, path, format string, args ...any) {
	found := Obstacle{Problem: problem.New(path, format, args...)}
	for _, node := range nodes {
		found.Nodes = append(found.Nodes, node.Key)
	}
	if len(nodes) > 0 {
		*o = append(*o, found)
	}
}
