package lab

import (
	"context"
	"crypto/rand"
	"crypto/subtle"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"os"
	"time"
)

// ErrNotRunning means that no lab answers for a folder.
var ErrNotRunning = errors.New("no lab is running")

const controlTimeout = 30 * time.Second

// controlAnswer names the lab, so that another program on a dead lab's port is not taken for it.
type controlAnswer struct {
	ID         string      `json:"id"`
	Violations []Violation `json:"violations,omitempty"`
}

// serveControl lets other processes find and end the lab. Its record is the last file written.
func (l *Lab) serveControl(access *Access) error {
	listener, err := net.Listen("tcp", loopback)
	if err != nil {
		return err
	}
	token := rand.Text()
	server := &http.Server{ReadHeaderTimeout: controlTimeout, Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if subtle.ConstantTimeCompare([]byte(r.Header.Get("Authorization")), []byte("Bearer "+token)) != 1 {
			http.Error(w, "wrong token", http.StatusUnauthorized)
			return
		}
		answer := controlAnswer{ID: access.ID}
		if r.Method == http.MethodDelete {
			if err := l.Close(); err != nil {
				http.Error(w, err.Error(), http.StatusInternalServerError)
				return
			}
			answer.Violations = l.Violations()
		}
		_ = json.NewEncoder(w).Encode(answer) // a client that left needs no answer
	})}
	go server.Serve(listener) //nolint:errcheck // it only ever reports that the listener closed
	l.control = server
	return writeRecord(l.dir, record{Control: listener.Addr().String(), Token: token, Access: access})
}

// hangUp ends the lab for those who wait on Done, but only once the request that ended it has its answer.
func (l *Lab) hangUp() {
	defer close(l.done)
	if l.control != nil {
		ctx, cancel := context.WithTimeout(context.Background(), controlTimeout)
		defer cancel()
		if l.control.Shutdown(ctx) != nil {
			l.control.Close()
		}
	}
}

// Open returns the way into the lab that runs in dir, from any process.
func Open(dir string) (*Access, error) {
	r, _, err := ask(dir, http.MethodGet)
	if err != nil {
		return nil, err
	}
	return r.Access, nil
}

// Stop ends the lab that runs in dir, from any process, and returns its violations.
func Stop(dir string) ([]Violation, error) {
	if _, err := Open(dir); err != nil {
		return nil, err
	}
	_, answer, err := ask(dir, http.MethodDelete)
	return answer.Violations, err
}

func ask(dir, method string) (*record, controlAnswer, error) {
	var answer controlAnswer
	notRunning := fmt.Errorf("%w in %s; start one with: okdup lab up --dir %[2]s", ErrNotRunning, dir)
	r := readRecord(dir)
	if r == nil || r.Access == nil || !r.onLoopback() {
		return nil, answer, notRunning
	}
	request, err := http.NewRequest(method, "http://"+r.Control+"/", nil)
	if err != nil {
		return nil, answer, err
	}
	request.Header.Set("Authorization", "Bearer "+r.Token)
	client := &http.Client{Timeout: controlTimeout, Transport: &http.Transport{DisableKeepAlives: true},
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
	response, err := client.Do(request)
	if os.IsTimeout(err) && method == http.MethodDelete {
		return nil, answer, fmt.Errorf("the lab in %s is still ending; its violations will be in %s", dir, LogFile)
	}
	if err != nil {
		return nil, answer, notRunning
	}
	defer response.Body.Close()
	if response.StatusCode == http.StatusInternalServerError && method == http.MethodDelete {
		return nil, answer, fmt.Errorf("the lab has ended, but could not tidy %s", dir)
	}
	if json.NewDecoder(response.Body).Decode(&answer) != nil || answer.ID != r.Access.ID {
		return nil, answer, notRunning
	}
	return r, answer, nil
}

// onLoopback keeps an edited record from leading anywhere else.
func (r *record) onLoopback() bool {
	local := func(address string) bool {
		parsed, err := netip.ParseAddrPort(address)
		return err == nil && parsed.Addr().IsLoopback()
	}
	for _, endpoint := range r.Access.Hosts {
		if !local(endpoint.Address) {
			return false
		}
	}
	return local(r.Control)
}
