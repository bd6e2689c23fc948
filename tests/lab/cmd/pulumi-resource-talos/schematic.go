package main

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
)

// postSchematic returns the id that the factory gives a schematic.
func postSchematic(ctx context.Context, factoryURL, schematic string) (string, error) {
	target, err := url.JoinPath(factoryURL, "schematics")
	if err != nil {
		return "", err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, target, strings.NewReader(cmp.Or(schematic, "{}")))
	if err != nil {
		return "", err
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if err != nil {
		return "", err
	}
	if response.StatusCode != http.StatusCreated {
		return "", fmt.Errorf("failed to create schematic: %s: %s", response.Status, body)
	}
	var created struct {
		ID string `json:"id"`
	}
	err = json.Unmarshal(body, &created)
	return created.ID, err
}
