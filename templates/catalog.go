package templates

import "errors"

// CatalogAdditions returns the objects that 3.10's service catalog and Ansible service broker need, and 3.9's lack.
func CatalogAdditions() (catalog, broker []Object, err error) {
	catalog, catalogErr := expandObjects(nil, "cluster/catalog.yaml")
	broker, brokerErr := expandObjects(nil, "cluster/broker.yaml")
	return catalog, broker, errors.Join(catalogErr, brokerErr)
}
