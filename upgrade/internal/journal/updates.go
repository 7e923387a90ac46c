package journal

import "slices"

// ImageChanges lists what each update since the open operation has done to the images. One whose rollback has begun is there twice.
func (j *Journal) ImageChanges() (all []Images) {
	j.mu.Lock()
	defer j.mu.Unlock()
	for _, o := range j.all[slices.Index(j.all, j.open)+1:] {
		if o.opening.Images == nil {
			continue
		}
		all = append(all, *o.opening.Images)
		if o.rollback != nil {
			all = append(all, *o.opening.Images)
		}
	}
	return all
}
