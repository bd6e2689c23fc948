package diagnose

import (
	"regexp"
	"slices"
	"strings"
)

const shownLogLines = 5

var (
	// criPrefix is what the container runtime puts before each line, or part (P) of a long one.
	criPrefix = regexp.MustCompile(`^\d{4}-\d\d-\d\dT\S+ std(?:out|err) ([FP]) ?`)
	// usageStart and usageLine match the help that a program prints around a flag error.
	usageStart = regexp.MustCompile(`^Usage( of \S+)?:|^\s+(-\w, )?--[a-z]`)
	usageLine  = regexp.MustCompile(`^\s|^$|^[A-Z][\w /-]*:$`)

	// badSetting matches the complaints that only another config can cure.
	badSetting = regexp.MustCompile(`unknown (shorthand )?flag|flag provided but not defined|invalid argument ".*" for|` +
		`invalid (boolean )?value ".*" for|unrecognized feature gate|cannot set feature gate|` +
		`admission-plugins plugin \S+ is unknown`)
	fatalLine = regexp.MustCompile(`^(?i:error|panic|fatal error): |^F\d{4} |"command failed"|"level":"(fatal|panic)"`)
	errorLine = regexp.MustCompile(`^E\d{4} |"level":"error"|"err":`)
	// passingTrouble matches exits that a healthy start can have: etcd is not ready or is still a
	// learner, or the pod before this one still holds the port.
	passingTrouble = regexp.MustCompile(`context deadline exceeded|etcdserver:|connection refused|address already in use|` +
		`PostStartHook|i/o timeout|[Uu]nable to find suitable network address`)
	// connectionTrouble matches a kubelet's failures to reach an API server.
	connectionTrouble = regexp.MustCompile(`https://.*(dial tcp|EOF|x509|connection reset|[Tt]imeout|deadline exceeded)`)
)

// splitLog returns a log's lines without the container runtime's framing.
func splitLog(text string) []string {
	var lines []string
	var partial string
	for line := range strings.Lines(text) {
		line = strings.TrimRight(line, "\r\n")
		frame := criPrefix.FindStringSubmatch(line)
		if frame != nil {
			line = line[len(frame[0]):]
		}
		if partial += line; frame == nil || frame[1] == "F" {
			lines, partial = append(lines, partial), ""
		}
	}
	if partial != "" {
		lines = append(lines, partial)
	}
	return lines
}

// withoutUsage drops help text, stack frames and blank lines.
func withoutUsage(log []string) []string {
	var inUsage bool
	return slices.DeleteFunc(slices.Clone(log), func(line string) bool {
		inUsage = usageStart.MatchString(line) || inUsage && usageLine.MatchString(line)
		return inUsage || strings.TrimSpace(line) == "" || strings.HasPrefix(line, "\t")
	})
}

// tellingLine returns the line that best says why a program ended, or nothing.
func tellingLine(log []string) string {
	return lastMatch(withoutUsage(log), badSetting, fatalLine, errorLine)
}

// lastMatch returns the last line that matches the first pattern that any line matches.
func lastMatch(log []string, patterns ...*regexp.Regexp) string {
	for _, pattern := range patterns {
		for _, line := range slices.Backward(log) {
			if pattern.MatchString(line) {
				return line
			}
		}
	}
	return ""
}

// excerpt gives a log's last lines as evidence, after the telling line if that came earlier.
func excerpt(log []string) []string {
	lines := withoutUsage(log)
	lines = lines[max(0, len(lines)-shownLogLines):]
	if telling := tellingLine(log); telling != "" && !slices.Contains(lines, telling) {
		lines = append([]string{telling, "..."}, lines...)
	}
	for i, line := range lines {
		lines[i] = "| " + line
	}
	return lines
}
