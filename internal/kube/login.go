package kube

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
)

// LogIn does what "oc login" and "oc logout" do, on this master alone and without the administrator's
// certificate. Nothing of it is logged, and no error holds the password or the token.
func (s *Server) LogIn(ctx context.Context, user, password string) error {
	transport := s.http.Transport.(*http.Transport).Clone()
	transport.TLSClientConfig.Certificates = nil
	defer transport.CloseIdleConnections()
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	send := func(method, path string, sign func(*http.Request)) (int, http.Header, error) {
		request, err := http.NewRequestWithContext(ctx, method, "https://"+s.address+path, nil)
		if err != nil {
			return 0, nil, errors.New("the master's address is not valid")
		}
		// Without this header, OpenShift takes no password outside its login page.
		request.Header.Set("X-CSRF-Token", "1")
		sign(request)
		// Unlike a client, a transport follows no redirect, and puts no URL into its errors.
		response, err := transport.RoundTrip(request)
		if err != nil {
			return 0, nil, err
		}
		return response.StatusCode, response.Header, response.Body.Close()
	}

	status, header, err := send(http.MethodGet, "/oauth/authorize?client_id=openshift-challenging-client&response_type=token",
		func(r *http.Request) { r.SetBasicAuth(user, password) })
	if err != nil {
		return err
	}
	token, err := tokenOf(status, header.Get("Location"))
	if err != nil {
		return err
	}
	bearer := func(r *http.Request) { r.Header.Set("Authorization", "Bearer "+token) }
	status, _, err = send(http.MethodGet, "/apis/user.openshift.io/v1/users/~", bearer)
	_, _, _ = send(http.MethodDelete, "/apis/oauth.openshift.io/v1/oauthaccesstokens/"+url.PathEscape(token), bearer) // a token that stays expires
	if err == nil && status != http.StatusOK {
		return fmt.Errorf("the master gave a token, and then answered %d to it", status)
	}
	return err
}

func tokenOf(status int, location string) (string, error) {
	if status == http.StatusUnauthorized {
		return "", errors.New("the name or the password was refused (401)")
	} else if status != http.StatusFound {
		return "", fmt.Errorf("the master answered %d %s", status, http.StatusText(status))
	}
	target, err := url.Parse(location)
	if err != nil {
		return "", errors.New("the master redirected to something that is no URL")
	}
	answer, _ := url.ParseQuery(target.EscapedFragment()) // what cannot be read holds no token
	if token := answer.Get("access_token"); token != "" {
		return token, nil
	}
	if refusal := answer.Get("error") + target.Query().Get("error"); refusal != "" {
		return "", fmt.Errorf("the master refused with %.60q", refusal)
	}
	return "", fmt.Errorf("the master sends users on to %s%s, and takes no password itself", target.Host, target.Path)
}
