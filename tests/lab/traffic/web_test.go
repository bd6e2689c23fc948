package traffic

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
)

func TestAnOutageIsThatOfTheWorstServedPod(t *testing.T) {
	start := time.Now()
	// Each pod has a letter a second: a success, a failure, or no report.
	for history, want := range map[[2]string]int{
		{"ssssss", "ssssss"}: 1,
		{"ssssss", "sfffss"}: 3,
		{"ssssss", "ffffss"}: 1,
		{"ssssss", "ss...."}: 1,
		{"ss...s", "s....s"}: 4,
		{"ss....", "ss...."}: 5,
	} {
		var reports []report
		for second := range 6 {
			for pod, letters := range history {
				if letter := letters[second]; letter != '.' {
					at := start.Add(time.Duration(second) * time.Second)
					reports = append(reports, report{at: at, pod: "ab"[pod : pod+1], failure: map[byte]string{'f': "timeout"}[letter]})
				}
			}
		}
		assert.Equal(t, time.Duration(want)*time.Second, outageOf(reports, start, start.Add(6*time.Second)).Length, history)
	}
}
