package kube

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
)

func TestLogIn(t *testing.T) {
	const granted = "https://api.invalid/oauth/token/implicit#access_token=T0KEN&expires_in=86400"
	for _, c := range []struct {
		status, whoami int
		location, want string
		requests       int
	}{
		{302, 200, granted, "<nil>", 3},
		{302, 401, granted, "gave a token, and then answered 401", 3},
		{401, 0, "", "was refused (401)", 1},
		{500, 0, "", "answered 500 Internal Server Error", 1},
		{302, 0, "https://sso.invalid/challenge?then=x", "sends users on to sso.invalid/challenge,", 1},
		{302, 0, "https://api.invalid/oauth/token/implicit?error=access_denied", `refused with "access_denied"`, 1},
	} {
		var seen []string
		master := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			seen = append(seen, r.Method+" "+r.URL.Path+" "+r.Header.Get("Authorization"))
			if _, password, _ := r.BasicAuth(); password == "hunter2" && r.Header.Get("X-CSRF-Token") != "" {
				w.Header().Set("Location", c.location)
				w.WriteHeader(c.status)
			} else {
				w.WriteHeader(c.whoami)
			}
		}))
		server := &Server{address: master.Listener.Addr().String(), http: master.Client()}
		got := fmt.Sprint(server.LogIn(t.Context(), "tester", "hunter2"))
		master.Close()
		if !strings.Contains(got, c.want) || strings.Contains(got, "T0KEN") || len(seen) != c.requests {
			t.Errorf("want %q, got %q after %q", c.want, got, seen)
		}
		if c.requests == 3 && !slices.Contains(seen, "DELETE /apis/oauth.openshift.io/v1/oauthaccesstokens/T0KEN Bearer T0KEN") {
			t.Errorf("the token was not given back: %q", seen)
		}
	}
}
