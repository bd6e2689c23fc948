package realtalos

import "testing"

func recipes(t *testing.T, c *cluster) {}
