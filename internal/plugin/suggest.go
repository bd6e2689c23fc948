package plugin

import "github.com/hatalos/pulumi-hatalos/internal/problem"

// suggest names the property that a misspelt key most likely meant, or else lists them all.
func suggest(key string, fields []Field) string {
	names := make([]string, len(fields))
	for i, field := range fields {
		names[i] = field.Property
	}
	return problem.Suggest(key, names)
}
