package stack

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/pulumi/pulumi/sdk/v3/go/common/apitype"
	"github.com/pulumi/pulumi/sdk/v3/go/common/diag/colors"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hatalos/pulumi-hatalos/tests/lab"
	"github.com/hatalos/pulumi-hatalos/tests/lab/tools"
)

const (
	// recordVariable names the release, such as v0.1, under which this run records the stacks that it lacks.
	recordVariable = "HATALOS_RECORD"
	// recordings holds <release>/<name>/, each a project with the export of its stack.
	recordings = "tests/states"
	exportFile = "export.json"
)

// touchesNodes are the types whose update calls the nodes of a live cluster.
var touchesNodes = []string{"hatalos:index:Bootstrap", "hatalos:index:Rollout"}

// announced has the changes to nodes that CHANGELOG.md tells of, as a preview describes them.
var announced = regexp.MustCompile(`^([^:\n]+: change ((cluster\.controlPlane\.endpoint|machine\.network(\.extraHostEntries)?|machine\.pods),? )+\(live\)\s*)+$`)

// movedRule has the ingress add-on's rules on OpenStack, which move to a security group of their own.
var movedRule = regexp.MustCompile(`SecGroupRule::.*[.-]ingress-(80|443)-from-`)

var expiry = regexp.MustCompile(`"notAfter": "[^"]*"`)

// Foreign holds, by a name of the test's choice, the ids of what a stack uses and does not own, such as the external
// network. They differ from lab to lab, so a recording has the names in their place.
type Foreign map[string]string

// CheckRecordings previews today's code against each release's recording of this stack, on this stack's cloud. It
// fails if the preview would replace or delete anything, or change a node unannounced. Call it in a subtest of its own, on a
// YAML program that is up.
func (s *Stack) CheckRecordings(t *testing.T, name string, ids Foreign) {
	t.Helper()
	root, err := tools.Root()
	require.NoError(t, err)
	if release := os.Getenv(recordVariable); release != "" {
		dir := filepath.Join(root, recordings, release, name)
		if _, err := os.Stat(filepath.Join(dir, exportFile)); err != nil {
			s.record(t, dir, ids, root)
		}
	}
	exports, err := filepath.Glob(filepath.Join(root, recordings, "*", name, exportFile))
	require.NoError(t, err)
	assert.NotEmpty(t, exports, "%s has no %s; run this test with %s set to the next release, such as v0.1", recordings, name, recordVariable)
	for _, export := range exports {
		old := s.fromRecording(t, filepath.Dir(export), ids)
		assert.Empty(t, disturbances(old.Resources(t), old.Preview(t).Events),
			"today's code would disturb the stack in %s; if that is of no release yet, delete it and record it again", filepath.Dir(export))
	}
}

func (s *Stack) record(t lab.T, dir string, ids Foreign, checkout string) {
	t.Helper()
	files := readProject(t, s.Dir)
	files[exportFile] = withoutPaths(t, s.Export(t))
	for name := range files {
		for label, id := range s.withRoot(ids) {
			files[name] = strings.ReplaceAll(files[name], id, placeholder(label))
		}
		for _, path := range []string{checkout, os.TempDir()} {
			require.False(t, strings.Contains(files[name], path+"/"), "%s holds the path %s", name, path)
		}
	}
	for name, content := range files {
		path := filepath.Join(dir, name)
		require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o755))
		require.NoError(t, os.WriteFile(path, []byte(content), 0o644)) //nolint:gosec // The secrets die with the lab.
	}
	t.Logf("recorded %s", dir)
}

// withRoot adds the stack's own folder, since the OpenStack provider stores the path of its image cache.
func (s *Stack) withRoot(ids Foreign) Foreign {
	all := Foreign{"root": s.root}
	maps.Copy(all, ids)
	return all
}

func placeholder(label string) string { return "((" + label + "))" }

// withoutPaths drops an export's notes of where the plugins and the source files were.
func withoutPaths(t lab.T, exported []byte) string {
	var export apitype.UntypedDeployment
	var state apitype.DeploymentV3
	require.NoError(t, json.Unmarshal(exported, &export))
	require.NoError(t, json.Unmarshal(export.Deployment, &state))
	state.Manifest.Plugins = nil
	for i := range state.Resources {
		state.Resources[i].SourcePosition, state.Resources[i].StackTrace = "", nil
	}
	var err error
	export.Deployment, err = json.Marshal(state)
	require.NoError(t, err)
	text, err := json.MarshalIndent(export, "", " ")
	require.NoError(t, err)
	return string(text) + "\n"
}

// fromRecording returns a new stack with a recorded program and state, and with this stack's cloud.
func (s *Stack) fromRecording(t lab.T, dir string, ids Foreign) *Stack {
	t.Helper()
	old := newStack(t, lab.New(t), "recording-"+filepath.Base(filepath.Dir(dir)))
	old.Env = nil
	for _, entry := range s.Env {
		old.Env = append(old.Env, strings.ReplaceAll(entry, s.root, old.root))
	}
	var export string
	for name, content := range readProject(t, dir) {
		for label, id := range old.withRoot(ids) {
			content = strings.ReplaceAll(content, placeholder(label), id)
		}
		if name == exportFile {
			export = content
		} else {
			old.WriteFile(t, name, content)
		}
	}
	// Renewing the credentials of an old recording would be right, and would make all that uses them unknown.
	export = expiry.ReplaceAllLiteralString(export, fmt.Sprintf(`"notAfter": %q`, time.Now().AddDate(100, 0, 0).UTC().Format(time.RFC3339)))
	old.Pulumi(t, "stack", "init", Name)
	old.Import(t, []byte(export))
	require.NotEmpty(t, old.Resources(t), "nothing was imported")
	return old
}

// readProject returns the files in and below a folder, by their paths from it.
func readProject(t lab.T, dir string) map[string]string {
	files, project := map[string]string{}, os.DirFS(dir)
	require.NoError(t, fs.WalkDir(project, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() || entry.Name() == "README.md" {
			return err
		}
		content, err := fs.ReadFile(project, name)
		files[name] = string(content)
		return err
	}))
	return files
}

// disturbances lists what a preview would do to a state, other than to keep its resources or update them in place.
// New resources disturb nothing, and default providers come and go with their versions.
func disturbances(state []apitype.ResourceV3, preview Events) []string {
	fates, said := map[string][]apitype.OpType{}, map[string]string{}
	for _, event := range preview {
		if e := event.DiagnosticEvent; e != nil && e.Severity == "info" {
			said[e.URN] += colors.Never.Colorize(e.Message)
		}
		if e := event.ResourcePreEvent; e != nil {
			urn := e.Metadata.URN
			if e.Metadata.Old != nil { // It differs for a child that was renamed with an alias.
				urn = e.Metadata.Old.URN
			}
			fates[urn] = append(fates[urn], e.Metadata.Op)
		}
	}
	var found []string
	for _, resource := range state {
		kind, name, ops := string(resource.Type), resource.URN.Name(), fates[string(resource.URN)]
		switch {
		case strings.HasPrefix(kind, "pulumi:providers:") && strings.HasPrefix(name, "default"):
		case slices.Equal(ops, []apitype.OpType{apitype.OpSame}):
		case slices.Equal(ops, []apitype.OpType{apitype.OpUpdate}) && !slices.Contains(touchesNodes, kind):
		case slices.Equal(ops, []apitype.OpType{apitype.OpUpdate}) && announced.MatchString(strings.TrimSpace(said[string(resource.URN)])):
		case len(ops) > 0 && ops[0] == apitype.OpCreateReplacement && movedRule.MatchString(string(resource.URN)):
		default:
			found = append(found, strings.TrimSpace(fmt.Sprintf("%v %s %s %s", ops, kind, name, said[string(resource.URN)])))
		}
	}
	return found
}
