package apiserver

import (
	"slices"
	"strings"
)

// view shows one stored resource as another of OpenShift's.
type view struct {
	stored *Resource
	show   func(stored Object) // each works on a private copy
	store  func(shown Object)
}

var views = map[*Resource]view{
	Projects:                  {Namespaces, func(Object) {}, func(Object) {}},
	originRoles:               {Roles, func(Object) {}, func(Object) {}},
	originClusterRoles:        {ClusterRoles, func(Object) {}, func(Object) {}},
	originRoleBindings:        {RoleBindings, showBinding, storeBinding},
	originClusterRoleBindings: {ClusterRoleBindings, showBinding, storeBinding},
}

func shown(r *Resource, stored Object) Object {
	if stored == nil {
		return nil
	}
	object := stored.Clone()
	views[r].show(object)
	object["kind"], object["apiVersion"] = r.Kind, r.Versions[0]
	return object
}

func showBinding(binding Object) {
	role := Object{"name": binding.Str("roleRef", "name")}
	if binding.Str("roleRef", "kind") == "Role" {
		role["namespace"] = binding.Namespace()
	}
	binding.Set(role, "roleRef")
	var users, groups []string
	for _, subject := range binding.List("subjects") {
		subject.Remove("apiGroup")
		name := subject.Str("name")
		switch subject.Kind() {
		case "Group":
			groups = append(groups, name)
		case "ServiceAccount":
			users = append(users, accountOf(subject, binding))
			continue
		default:
			users = append(users, name)
		}
		if strings.HasPrefix(name, "system:") {
			subject["kind"] = "System" + subject.Kind()
		}
	}
	binding["userNames"], binding["groupNames"] = nil, nil
	if users != nil {
		binding.Set(users, "userNames")
	}
	if groups != nil {
		binding.Set(groups, "groupNames")
	}
}

// storeBinding keeps two traps: a roleRef with no namespace means a cluster
// role, and userNames and groupNames, if either is given, replace subjects.
func storeBinding(binding Object) {
	role := Object{"kind": "ClusterRole", "name": binding.Str("roleRef", "name")}
	if binding.Str("roleRef", "namespace") != "" {
		role["kind"] = "Role"
	}
	binding.Set(role, "roleRef")
	if binding["userNames"] != nil || binding["groupNames"] != nil {
		var subjects []Object
		for _, name := range binding.Strings("userNames") {
			if parts := strings.Split(name, ":"); len(parts) == 4 && strings.HasPrefix(name, "system:serviceaccount:") {
				subjects = append(subjects, Object{"kind": "ServiceAccount", "namespace": parts[2], "name": parts[3]})
			} else {
				subjects = append(subjects, Object{"kind": "User", "name": name})
			}
		}
		for _, name := range binding.Strings("groupNames") {
			subjects = append(subjects, Object{"kind": "Group", "name": name})
		}
		binding.Set(subjects, "subjects")
	}
	for _, subject := range binding.List("subjects") {
		subject["kind"] = strings.TrimPrefix(subject.Kind(), "System")
	}
}

// read is Get for any resource, stored or computed.
func (s *Store) read(r *Resource, namespace, name string) Object {
	switch {
	case r == ImageStreamTags:
		stream, tag, _ := strings.Cut(name, ":")
		return streamTag(s.Get(ImageStreams, namespace, stream), tag)
	case r.computed:
		return shown(r, s.Get(views[r].stored, namespace, name))
	}
	return s.Get(r, namespace, name)
}

// readAll is list for any resource, stored or computed.
func (s *Store) readAll(r *Resource, namespace, node string) ([]Object, int64) {
	if !r.computed {
		return s.list(r, namespace, node)
	}
	var objects []Object
	if r == ImageStreamTags {
		streams, revision := s.list(ImageStreams, namespace, "")
		for _, stream := range streams {
			for _, tag := range stream.List("spec", "tags") {
				objects = append(objects, streamTag(stream, tag.Str("name")))
			}
		}
		slices.SortFunc(objects, compareKeys)
		return objects, revision
	}
	stored, revision := s.list(views[r].stored, namespace, "")
	for _, object := range stored {
		objects = append(objects, shown(r, object))
	}
	return objects, revision
}

func (c *Client) createInView(r *Resource, object Object) (Object, error) {
	if r == ImageStreamTags {
		if c.store.read(r, object.Namespace(), object.Name()) != nil {
			return nil, alreadyExists(r, object.Name())
		}
		return c.setStreamTag(object)
	}
	v := views[r]
	v.store(object)
	created, err := c.create(v.stored, v.stored.Versions[0], object)
	return shown(r, created), err
}

func (c *Client) updateInView(r *Resource, namespace, name string, next func(Object) (Object, error)) (Object, error) {
	if r == ImageStreamTags {
		old := c.store.read(r, namespace, name)
		if old == nil {
			return nil, notFound(r, name)
		}
		object, err := next(old)
		if object == nil {
			return old, err
		}
		return c.setStreamTag(object)
	}
	v := views[r]
	updated, err := c.update(v.stored, v.stored.Versions[0], namespace, name, "", func(old Object) (Object, error) {
		object, err := next(shown(r, old))
		if object != nil {
			v.store(object)
		}
		return object, err
	})
	return shown(r, updated), err
}

func (c *Client) deleteInView(r *Resource, namespace, name string, options DeleteOptions) (Object, error) {
	if r != ImageStreamTags {
		deleted, err := c.delete(views[r].stored, namespace, name, "delete", options)
		return shown(r, deleted), err
	}
	old := c.store.read(r, namespace, name)
	if old == nil {
		return nil, notFound(r, name)
	}
	streamName, tag, _ := strings.Cut(name, ":")
	_, err := c.Update(ImageStreams, namespace, streamName, func(stream Object) { stream.Set(tagsWithout(stream, tag), "spec", "tags") })
	return old, err
}

func tagsWithout(stream Object, name string) []Object {
	return slices.DeleteFunc(stream.List("spec", "tags"), func(tag Object) bool { return tag.Str("name") == name })
}

func streamTag(stream Object, name string) Object {
	tag := named(stream.List("spec", "tags"), name)
	if tag == nil {
		return nil
	}
	object := Object{"kind": ImageStreamTags.Kind, "apiVersion": ImageStreamTags.Versions[0], "metadata": stream["metadata"],
		"tag": tag, "generation": tag["generation"], "image": Object{"dockerImageReference": tag.Str("from", "name")}}.Clone()
	object.Set(stream.Name()+":"+name, "metadata", "name")
	return object
}

// setStreamTag writes a tag into its image stream, which it creates if need be.
func (c *Client) setStreamTag(object Object) (Object, error) {
	streamName, name, _ := strings.Cut(object.Name(), ":")
	if streamName == "" || name == "" || object.Map("tag") == nil {
		return nil, badRequest("an ImageStreamTag needs a tag and a name of the form <stream_name>:<tag>")
	}
	if _, err := c.Create(stock(ImageStreams, object.Namespace(), streamName, nil)); err != nil && !IsAlreadyExists(err) {
		return nil, err
	}
	object.Set(name, "tag", "name")
	stream, err := c.Update(ImageStreams, object.Namespace(), streamName, func(stream Object) {
		stream.Set(append(tagsWithout(stream, name), object.Map("tag")), "spec", "tags")
	})
	return streamTag(stream, name), err
}
