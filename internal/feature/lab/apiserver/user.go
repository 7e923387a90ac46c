package apiserver

import (
	"crypto/rand"
	"encoding/base64"
	"slices"
	"strings"
)

// User is whom a request comes from.
type User struct {
	Name   string
	Groups []string
}

const authenticated = "system:authenticated"

// Admin is the user of admin.kubeconfig.
var Admin = User{"system:admin", []string{"system:cluster-admins", "system:masters", authenticated}}

var anonymous = User{"system:anonymous", []string{"system:unauthenticated"}}

// NodeUser is the user of a node's client certificate.
func NodeUser(node string) User {
	return User{"system:node:" + node, []string{"system:nodes", authenticated}}
}

// ServiceAccountUser is the user of a service account's token.
func ServiceAccountUser(namespace, name string) User {
	return User{"system:serviceaccount:" + namespace + ":" + name,
		[]string{"system:serviceaccounts", "system:serviceaccounts:" + namespace, authenticated}}
}

func (u User) in(group string) bool { return slices.Contains(u.Groups, group) }

func (u User) node() (string, bool) {
	name, found := strings.CutPrefix(u.Name, "system:node:")
	return name, found && u.in("system:nodes")
}

// The type of a secret that holds a token, and the annotation that names its account.
const (
	TokenSecretType        = "kubernetes.io/service-account-token"
	TokenAccountAnnotation = "kubernetes.io/service-account.name"
)

const claimPrefix = "kubernetes.io/serviceaccount/"

// NewToken makes the token for an account's secret. It looks like a JWT, but is
// checked against the secret, not by its signature.
func NewToken(account Object, secret string) string {
	claims := Object{"iss": "kubernetes/serviceaccount", "sub": ServiceAccountUser(account.Namespace(), account.Name()).Name,
		claimPrefix + "namespace": account.Namespace(), claimPrefix + "secret.name": secret,
		claimPrefix + "service-account.name": account.Name(), claimPrefix + "service-account.uid": account.UID()}
	encode := base64.RawURLEncoding.EncodeToString
	return encode([]byte(`{"alg":"RS256","typ":"JWT"}`)) + "." + encode(claims.JSON()) + "." + rand.Text()
}

func tokenIn(secret Object) string {
	token, _ := base64.StdEncoding.DecodeString(secret.Str("data", "token")) // conform has checked it
	return string(token)
}

// Token returns a service account's token, or "" if it has none yet.
func (s *Store) Token(namespace, serviceAccount string) string {
	for _, reference := range s.Get(ServiceAccounts, namespace, serviceAccount).List("secrets") {
		if secret := s.Get(Secrets, namespace, reference.Str("name")); secret.Str("type") == TokenSecretType {
			return tokenIn(secret)
		}
	}
	return ""
}

// UserOfToken says whose token this is. A token dies with its secret or its account.
func (s *Store) UserOfToken(token string) (User, bool) {
	parts := strings.Split(token, ".")
	if len(parts) != 3 {
		return User{}, false
	}
	payload, err := base64.RawURLEncoding.DecodeString(parts[1])
	if err != nil {
		return User{}, false
	}
	claims, err := ParseJSON(payload)
	if err != nil {
		return User{}, false
	}
	namespace := claims.Str(claimPrefix + "namespace")
	account := s.Get(ServiceAccounts, namespace, claims.Str(claimPrefix+"service-account.name"))
	if account == nil || account.UID() != claims.Str(claimPrefix+"service-account.uid") ||
		tokenIn(s.Get(Secrets, namespace, claims.Str(claimPrefix+"secret.name"))) != token {
		return User{}, false
	}
	return ServiceAccountUser(namespace, account.Name()), true
}
