package master

import (
	"crypto/rand"
	"fmt"
	"net/http"
	"strings"

	"github.com/okdup/okdup/internal/feature/lab/apiserver"
	"github.com/okdup/okdup/internal/feature/lab/htpasswd"
)

const accessTokens = "/apis/oauth.openshift.io/v1/oauthaccesstokens/"

// withLogin adds to an API the exchange of "oc login" and "oc logout".
func (pl *Plane) withLogin(api *process, server *apiserver.Server) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		token := strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer ")
		user, loggedIn := pl.tokens.Load(token)
		switch {
		case r.URL.Path == "/oauth/authorize":
			pl.authorize(api, w, r)
		case !loggedIn:
			server.ServeHTTP(w, r)
		case r.Method == http.MethodDelete && r.URL.Path == accessTokens+token:
			pl.tokens.Delete(token)
		default:
			server.ServeAs(apiserver.User{Name: fmt.Sprint(user), Groups: []string{"system:authenticated", "system:authenticated:oauth"}}, w, r)
		}
	})
}

func (pl *Plane) authorize(api *process, w http.ResponseWriter, r *http.Request) {
	user, password, given := r.BasicAuth()
	switch query := r.URL.Query(); {
	case query.Get("client_id") != "openshift-challenging-client" || query.Get("response_type") != "token":
		http.Error(w, "unauthorized_client", http.StatusBadRequest)
	case !given || r.Header.Get("X-CSRF-Token") == "" || !api.knows(user, password):
		http.Error(w, "", http.StatusUnauthorized)
	default:
		token := rand.Text()
		pl.tokens.Store(token, user)
		w.Header().Set("Location", pl.Cluster.URL(pl.Cluster.PublicHost)+"/oauth/token/implicit#access_token="+token+"&expires_in=86400&token_type=Bearer")
		w.WriteHeader(http.StatusFound)
	}
}

// knows asks the providers that need no other server. A password file is read as this process sees it.
func (api *process) knows(user, password string) bool {
	for _, p := range api.config.OAuthConfig.IdentityProviders {
		if !p.Challenge || password == "" {
			continue
		}
		content, _ := api.FS.ReadFile(api.config.resolve(p.Provider.File)) // an unreadable file has no users
		if p.Provider.Kind == "AllowAllPasswordIdentityProvider" || p.Provider.Kind == "HTPasswdPasswordIdentityProvider" && htpasswd.Accepts(string(content), user, password) {
			return true
		}
	}
	return false
}
