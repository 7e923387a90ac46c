package controller

import (
	"encoding/base64"
	"errors"
	"slices"

	api "github.com/okdup/okdup/internal/feature/lab/apiserver"
)

// namespaceController gives a namespace its service accounts, and empties one that is being deleted.
func namespaceController(m *Manager) controller {
	sync := m.jobOn(api.Namespaces, m.syncNamespace)
	return func(event api.Event) {
		if event.Resource == api.Namespaces {
			m.enqueue(sync.on(event.Object))
		} else if name := event.Object.Namespace(); event.Type == api.Deleted &&
			(event.Resource == api.ServiceAccounts || m.store.Get(api.Namespaces, "", name).Terminating()) {
			m.enqueue(task{job: sync, name: name})
		}
	}
}

func (m *Manager) syncNamespace(namespace api.Object) error {
	var err error
	if !namespace.Terminating() {
		for _, name := range []string{"builder", "default", "deployer"} {
			if m.store.Get(api.ServiceAccounts, namespace.Name(), name) == nil {
				_, failure := m.client.Create(api.Object{"apiVersion": "v1", "kind": api.ServiceAccounts.Kind,
					"metadata": api.Object{"namespace": namespace.Name(), "name": name}})
				err = errors.Join(err, failure)
			}
		}
		return err
	}
	empty := true
	for _, r := range api.Resources() {
		for _, object := range m.store.List(r, namespace.Name()) {
			empty, err = false, errors.Join(err, m.delete(r, object))
		}
	}
	if empty {
		return unlessGone(m.client.Delete(api.Namespaces, "", namespace.Name(), api.DeleteOptions{Now: true}))
	}
	return err
}

// tokenController keeps one token secret for each service account.
func tokenController(m *Manager) controller {
	sync := m.jobOn(api.ServiceAccounts, m.syncToken)
	cleanUp := m.jobOn(api.Secrets, func(secret api.Object) error { return m.delete(api.Secrets, secret) })
	return func(event api.Event) {
		object := event.Object
		switch {
		case event.Resource == api.ServiceAccounts && event.Type == api.Deleted:
			for _, secret := range m.store.List(api.Secrets, object.Namespace()) {
				if secret.Annotation(accountUID) == object.UID() {
					m.enqueue(cleanUp.on(secret))
				}
			}
		case event.Resource == api.ServiceAccounts:
			m.enqueue(sync.on(object))
		case event.Resource == api.Secrets && event.Type == api.Deleted:
			m.enqueue(task{job: sync, namespace: object.Namespace(), name: object.Annotation(api.TokenAccountAnnotation)})
		}
	}
}

const accountUID = "kubernetes.io/service-account.uid"

func (m *Manager) syncToken(account api.Object) error {
	namespace := account.Namespace()
	if m.store.Token(namespace, account.Name()) != "" {
		return m.refreshCA(account)
	}
	name := account.Name() + "-token-" + api.RandomSuffix()
	_, err := m.client.Create(api.Object{
		"apiVersion": "v1", "kind": api.Secrets.Kind, "type": api.TokenSecretType,
		"metadata": api.Object{"namespace": namespace, "name": name,
			"annotations": api.Object{api.TokenAccountAnnotation: account.Name(), accountUID: account.UID()}},
		"stringData": api.Object{"token": api.NewToken(account, name), "namespace": namespace, "ca.crt": string(m.config.RootCA)},
	})
	if err != nil {
		return err
	}
	return m.update(api.ServiceAccounts, account, func(account api.Object) {
		secrets := slices.DeleteFunc(account.List("secrets"), func(reference api.Object) bool {
			return m.store.Get(api.Secrets, namespace, reference.Str("name")) == nil
		})
		account.Set(append(secrets, api.Object{"name": name}), "secrets")
	})
}

// refreshCA gives an account's tokens the CA that the controllers have started with.
func (m *Manager) refreshCA(account api.Object) (err error) {
	ca := base64.StdEncoding.EncodeToString(m.config.RootCA)
	for _, reference := range account.List("secrets") {
		secret := m.store.Get(api.Secrets, account.Namespace(), reference.Str("name"))
		if secret.Str("type") == api.TokenSecretType && ca != "" && secret.Str("data", "ca.crt") != ca {
			err = errors.Join(err, m.update(api.Secrets, secret, func(secret api.Object) { secret.Set(ca, "data", "ca.crt") }))
		}
	}
	return err
}
