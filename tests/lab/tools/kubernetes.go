package tools

// KubernetesPlugin is Pulumi's Kubernetes provider. It is the lab's largest build, so only suites that install
// something into a cluster name it. Most of it is generated code that never runs, and is compiled without
// optimisation; what parses the API server's OpenAPI documents at each start is the exception.
var KubernetesPlugin = Module{
	Name:    "pulumi-resource-kubernetes",
	Dir:     "tests/lab/tools/kubernetes",
	Package: ".",
	GCFlags: []string{
		"all=-N -l -dwarf=false",
		"std=",
		"google.golang.org/protobuf/...=-dwarf=false",
		"github.com/google/gnostic-models/...=-dwarf=false",
		"k8s.io/kube-openapi/...=-dwarf=false",
		"go.yaml.in/...=-dwarf=false",
		"gopkg.in/...=-dwarf=false",
	},
}
