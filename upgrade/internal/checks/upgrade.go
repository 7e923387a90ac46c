package checks

// NewRelease is what an upgrade between two releases with node groups needs, beside Install and NextRelease.
var NewRelease = []Check{pins, sharedStorages, WithAPI(ownImages, updateSCCs)}

// Ahead is what can be judged of such an upgrade while another operation has still to go before it.
var Ahead = []Check{inventoryGroups, supplies}
