package catalog

// Admits lets anyone pull, except from the registry that the inventory has an account at.
func (r *Registry) Admits(host, login string) bool {
	return r.login == nil || host != r.login.Registry || login == r.login.User+":"+r.login.Password
}
