package plan

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"

	"github.com/hatalos/pulumi-hatalos/internal/input"
	"github.com/hatalos/pulumi-hatalos/internal/problem"
	"github.com/hatalos/pulumi-hatalos/internal/yamltext"
)

// SchematicRequest is what a cluster or a pool says about its build of Talos.
type SchematicRequest struct {
	// Given is an Image Factory's id, or a schematic's text.
	Given                  input.Value[string]
	Extensions, KernelArgs []string
	Overlay                *Overlay
	SecureBoot             *bool
}

func (r SchematicRequest) adds() bool {
	return len(r.Extensions)+len(r.KernelArgs) > 0 || r.Overlay != nil
}

// Overlay adapts Talos to a single-board computer.
type Overlay struct {
	Name    string         `yaml:"name"`
	Image   string         `yaml:"image"`
	Options map[string]any `yaml:"options,omitempty"`
}

// Schematic is a build of Talos. The zero value is the plain one.
type Schematic struct {
	// ID is set where the program names the build by its id, and says nothing of what it holds.
	ID string
	// Unknown and Secret are those of the input named schematic.
	Unknown, Secret bool
	SecureBoot      bool

	recipe recipe
}

// recipe is the Image Factory's format. What the package does not know of it is passed on.
type recipe struct {
	Overlay       *Overlay `yaml:"overlay,omitempty"`
	Customization struct {
		KernelArgs []string `yaml:"extraKernelArgs,omitempty"`
		Extensions struct {
			Official []string       `yaml:"officialExtensions,omitempty"`
			Rest     map[string]any `yaml:",inline"`
		} `yaml:"systemExtensions,omitempty"`
		Rest map[string]any `yaml:",inline"`
	} `yaml:"customization"`
	Rest map[string]any `yaml:",inline"`
}

// SchematicOf returns the build that has some checked extensions.
func SchematicOf(extensions []string) (s Schematic) {
	s.recipe.Customization.Extensions.Official = extensions
	return s
}

// Contents is what a preview tells of a build. Its JSON is a stored format.
type Contents struct {
	// Extensions are sorted names, such as siderolabs/iscsi-tools.
	Extensions []string `json:"extensions,omitempty"`
	KernelArgs []string `json:"kernelArgs,omitempty"`
	Overlay    string   `json:"overlay,omitempty"`
}

// Contents returns what the build holds, as far as the program says.
func (s Schematic) Contents() Contents {
	contents := Contents{Extensions: s.recipe.Customization.Extensions.Official, KernelArgs: s.recipe.Customization.KernelArgs}
	if s.recipe.Overlay != nil {
		contents.Overlay = s.recipe.Overlay.Name
	}
	return contents
}

// Named reports whether the program asks for anything but the plain build.
func (s Schematic) Named() bool {
	return len(s.Contents().Extensions) > 0 || !s.OnlyExtensions()
}

// OnlyExtensions reports whether a list of extensions, which may be empty, says all about the build.
func (s Schematic) OnlyExtensions() bool {
	r, c := s.recipe, s.recipe.Customization
	return s.ID == "" && !s.Unknown && r.Overlay == nil && len(c.KernelArgs)+len(c.Extensions.Rest)+len(c.Rest)+len(r.Rest) == 0
}

// Text is what an Image Factory is told. Its form for extensions alone is a stored one.
func (s Schematic) Text() (string, error) {
	if !s.OnlyExtensions() {
		text, err := yaml.Marshal(s.recipe)
		return string(text), err
	}
	var text strings.Builder
	text.WriteString("customization:\n  systemExtensions:\n    officialExtensions:\n")
	for _, name := range s.Contents().Extensions {
		fmt.Fprintf(&text, "      - %q\n", name)
	}
	return text.String(), nil
}

var schematicID = regexp.MustCompile(`^[0-9a-f]{64}$`)

// extend returns a build with what the inputs under a path add to it. An id stands alone.
func (c *Cluster) extend(problems *problem.List, prefix string, s Schematic, req SchematicRequest) Schematic {
	if req.SecureBoot != nil {
		s.SecureBoot = *req.SecureBoot
	}
	typed := strings.TrimSpace(req.Given.V)
	s.Unknown, s.Secret = s.Unknown || req.Given.Unknown, s.Secret || req.Given.Secret
	if id := strings.ToLower(typed); schematicID.MatchString(id) {
		if s.Named() && s.ID == "" {
			problems.Warnf(prefix+"schematic", "it is an id, so the cluster's extensions, kernelArgs and overlay are not added to it")
		}
		s = Schematic{ID: id, Secret: req.Given.Secret, SecureBoot: s.SecureBoot}
	} else if typed != "" {
		given, err := parseRecipe(req.Given.V)
		if err != nil {
			problems.Addf(prefix+"schematic", "%v; give an Image Factory's id of 64 digits, or the YAML of a schematic", err)
		}
		s.ID, s.recipe = "", s.recipe.with(problems, prefix+"schematic", given)
	}
	if s.ID != "" && req.adds() {
		problems.Addf(prefix+"schematic", "nothing can be added to a schematic's id; give the schematic's text, or remove extensions, kernelArgs and overlay")
	}

	var added recipe
	added.Customization.Extensions.Official = ParseExtensions(problems, prefix+"extensions", req.Extensions)
	for _, entry := range req.KernelArgs {
		if arg := strings.TrimSpace(entry); arg != "" {
			added.Customization.KernelArgs = append(added.Customization.KernelArgs, arg)
		}
	}
	added.Overlay = c.parseOverlay(problems, prefix+"overlay", req.Overlay)
	s.recipe = s.recipe.with(problems, prefix+"extensions", added)
	return s
}

// parseRecipe quotes nothing, since a schematic may hold a token.
func parseRecipe(text string) (r recipe, err error) {
	documents, err := yamltext.Documents(text)
	switch {
	case err != nil:
		return r, err
	case len(documents) != 1 || documents[0].Decode(&r) != nil:
		return recipe{}, errors.New("it is neither an id nor a schematic" + yamltext.UnseenCause(text))
	case yamltext.Field(documents[0], "customization").IsZero() && r.Overlay == nil:
		return recipe{}, errors.New("it has no customization and no overlay")
	}
	return r, nil
}

// with adds up the lists of two recipes. Of any other setting, the later one counts.
func (r recipe) with(problems *problem.List, path string, later recipe) recipe {
	c, more := &r.Customization, later.Customization
	c.Extensions.Official = ParseExtensions(problems, path, slices.Concat(c.Extensions.Official, more.Extensions.Official))
	c.KernelArgs = slices.Concat(c.KernelArgs, more.KernelArgs)
	r.Overlay = cmp.Or(later.Overlay, r.Overlay)
	r.Rest, c.Rest, c.Extensions.Rest = joined(r.Rest, later.Rest), joined(c.Rest, more.Rest), joined(c.Extensions.Rest, more.Extensions.Rest)
	return r
}

func joined(first, second map[string]any) map[string]any {
	all := map[string]any{}
	maps.Copy(all, first)
	maps.Copy(all, second)
	return all
}

func (c *Cluster) parseOverlay(problems *problem.List, path string, typed *Overlay) *Overlay {
	if typed == nil {
		return nil
	}
	overlay := &Overlay{Name: strings.TrimSpace(typed.Name), Image: strings.TrimSpace(typed.Image), Options: typed.Options}
	if c.Platform.CreatesMachines {
		problems.Addf(path, "an overlay is for a single-board computer, and %s has none; remove it", c.Platform.Name)
	} else if overlay.Name == "" || overlay.Image == "" {
		problems.Addf(path, "it needs a name and an image, such as rpi_generic and siderolabs/sbc-raspberrypi")
	}
	return overlay
}

// Arch is a processor architecture, as Talos spells it.
type Arch string

// The architectures.
const (
	AMD64 Arch = "amd64"
	ARM64 Arch = "arm64"
)

// chooseBuild sets a pool's schematic and architecture.
func (c *Cluster) chooseBuild(problems *problem.List, pool *Pool, req PoolRequest) {
	pool.Schematic = c.extend(problems, pool.Path+".", c.Schematic, req.Schematic)
	pool.OwnSchematic = req.Schematic.adds() || input.Given(req.Schematic.Given)
	if pool.KeepsImage() && c.Schematic.Named() {
		problems.Warnf(pool.Path+".image", "the pool keeps what this image holds, and does not get the cluster's extensions; "+
			"to give it those, list the image's own under the pool's extensions")
	}
	switch arch := strings.ToLower(strings.TrimSpace(req.Arch)); {
	case arch != "" && c.Platform.Name != "" && !c.Platform.UploadsImages:
		problems.Addf(pool.Path+".arch", "on %s it follows from the machines; remove it", c.Platform.Name)
	case arch == "" || arch == "amd64" || arch == "x86_64":
		pool.Arch = AMD64
	case arch == "arm64" || arch == "aarch64":
		pool.Arch = ARM64
	default:
		problems.Addf(pool.Path+".arch", "Talos does not run on %q; use amd64 or arm64", req.Arch)
	}
}

// KeepsImage reports whether the pool has an image of the user's, and says nothing else of its build.
func (p *Pool) KeepsImage() bool { return input.Given(p.Image) && !p.OwnSchematic }

var extensionName = regexp.MustCompile(`^[a-z0-9][a-z0-9._-]*(/[a-z0-9][a-z0-9._-]*)+$`)

// ParseExtensions returns system extension names, sorted and without repeats. A bare name is Sidero Labs'.
func ParseExtensions(problems *problem.List, path string, typed []string) []string {
	var names []string
	for i, text := range typed {
		name := strings.ToLower(strings.TrimSpace(text))
		if !strings.Contains(name, "/") {
			name = "siderolabs/" + name
		}
		if !extensionName.MatchString(name) {
			problems.Addf(problem.Index(path, i), "%q is not an extension's name; write one like siderolabs/iscsi-tools, with no version", text)
			continue
		}
		names = append(names, name)
	}
	slices.Sort(names)
	return slices.Compact(names)
}
