package cincinnati

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"net/url"
	"os"
	"strings"
	"time"

	"github.com/okdup/okdup/diag"
	"github.com/okdup/okdup/internal/textfile"
)

const (
	largestGraph = 64 << 20
	fetchTimeout = time.Minute
)

// IsURL tells an update service from a file.
func IsURL(source string) bool { return strings.Contains(source, "://") }

// Load reads a file, or asks an update service with query laid over that of its URL.
func Load(ctx context.Context, source string, query url.Values) (*Graph, error) {
	if IsURL(source) {
		return fetch(ctx, source, query)
	}
	file, err := os.Open(source)
	var content []byte
	if err == nil {
		defer file.Close()
		content, err = readAll(file)
	}
	if path, ok := errors.AsType[*fs.PathError](err); ok {
		err = path.Err
	}
	if err != nil {
		return nil, refusal(source, err.Error(), "name a graph's JSON file, or the URL of an update service")
	}
	return Parse(source, content)
}

func refusal(source, message, fix string) error {
	return diag.Findings{{Check: "graph", Severity: diag.Error, File: source, Message: message, Fix: fix}}
}

func readAll(r io.Reader) ([]byte, error) {
	text, err := textfile.ReadFrom(r, largestGraph)
	if err == nil {
		err = textfile.CheckUTF8(text)
	}
	return []byte(text), err
}

func fetch(ctx context.Context, source string, query url.Values) (*Graph, error) {
	address, err := url.Parse(source)
	if err != nil || address.Scheme != "http" && address.Scheme != "https" || address.Host == "" {
		return nil, refusal("", "the graph's address is not an http or https URL", "correct it, or name a file")
	}
	// The rest of a URL may hold credentials.
	name := (&url.URL{Scheme: address.Scheme, Host: address.Host, Path: address.Path}).String()
	merged := address.Query()
	for key, values := range query {
		merged[key] = values
	}
	if len(query) > 0 {
		address.RawQuery = merged.Encode()
	}
	ctx, cancel := context.WithTimeout(ctx, fetchTimeout)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address.String(), nil)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, errors.Unwrap(err))
	}
	request.Header.Set("Accept", "application/json")
	request.Header.Set("User-Agent", "okdup")
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return nil, fmt.Errorf("%s does not answer: %w", name, errors.Unwrap(err))
	}
	defer response.Body.Close()
	content, err := readAll(response.Body)
	if err != nil {
		return nil, fmt.Errorf("the answer of %s: %w", name, err)
	}
	if response.StatusCode == http.StatusOK {
		return Parse(name, content)
	}
	said := "answers " + response.Status
	if doc := (document{}); json.Unmarshal(content, &doc) == nil && doc.Value != "" {
		said += fmt.Sprintf(": %.300s", doc.Value)
	}
	switch {
	case response.StatusCode >= http.StatusInternalServerError || response.StatusCode == http.StatusTooManyRequests:
		return nil, fmt.Errorf("%s %s", name, said)
	case response.StatusCode == http.StatusBadRequest && !merged.Has("channel"):
		return nil, refusal(name, "the server "+said, "name a channel, such as --channel stable-scos-4")
	}
	return nil, refusal(name, "the server "+said, "check the URL and the channel")
}
