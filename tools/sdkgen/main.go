// Command sdkgen writes the Go, TypeScript and Python SDKs with Pulumi's own generators, after Pulumi's own check of
// the schema. Unlike `pulumi package gen-sdk` it needs no CLI and no language host. It is a module of its own, so
// that users' programs do not depend on the generators.
package main

import (
	"encoding/json"
	"flag"
	"fmt"
	"log"
	"os"
	"path/filepath"

	golang "github.com/pulumi/pulumi/pkg/v3/codegen/go"
	"github.com/pulumi/pulumi/pkg/v3/codegen/nodejs"
	"github.com/pulumi/pulumi/pkg/v3/codegen/python"
	"github.com/pulumi/pulumi/pkg/v3/codegen/schema"
)

// tool is named at the top of each generated file.
const tool = "hatalos sdkgen"

// files maps paths to their content.
type files = map[string][]byte

// generators get no loader, as the schema refers to no other package.
var generators = map[string]func(*schema.Package) (files, error){
	"go": func(pkg *schema.Package) (files, error) { return golang.GeneratePackage(tool, pkg, nil) },
	"nodejs": func(pkg *schema.Package) (files, error) {
		const compiledOnInstall = true
		return nodejs.GeneratePackage(tool, pkg, nil, nil, compiledOnInstall, nil)
	},
	"python": func(pkg *schema.Package) (files, error) {
		return python.GeneratePackage(tool, pkg, nil, nil)
	},
}

func main() {
	schemaPath := flag.String("schema", "schema.json", "the package's schema")
	version := flag.String("version", "", "the version of the SDKs, and of the plugin that they ask for")
	out := flag.String("out", "sdk", "the folder whose subfolders go, nodejs and python are replaced")
	flag.Parse()
	log.SetFlags(0)

	for language, generate := range generators {
		// A generator changes the package that it is given.
		pkg, err := bind(*schemaPath, *version)
		if err != nil {
			log.Fatalf("%s: %v", *schemaPath, err)
		}
		generated, err := generate(pkg)
		if err == nil {
			err = replace(filepath.Join(*out, language), generated)
		}
		if err != nil {
			log.Fatalf("the %s SDK: %v", language, err)
		}
	}
	fmt.Printf("The SDKs of version %s are in %s.\n", *version, *out)
}

// bind reads a schema. It takes a warning for an error.
func bind(path, version string) (*schema.Package, error) {
	text, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	var spec schema.PackageSpec
	if err := json.Unmarshal(text, &spec); err != nil {
		return nil, err
	}
	spec.Version = version
	pkg, diagnostics, err := schema.BindSpec(spec, schema.NewNullLoader(), schema.ValidationOptions{})
	if err != nil {
		return nil, err
	}
	if len(diagnostics) > 0 {
		return nil, diagnostics
	}
	// As in `pulumi package add`, this makes each SDK a package that installs from its folder.
	pkg.SupportPack = true
	return pkg, nil
}

func replace(dir string, content files) error {
	if err := os.RemoveAll(dir); err != nil {
		return err
	}
	for name, data := range content {
		path := filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			return err
		}
		if err := os.WriteFile(path, data, 0o644); err != nil {
			return err
		}
	}
	return nil
}
