package webhook

import "testing"

func TestIndexedNamesFindWhatASearchFinds(t *testing.T) {
	searched, indexed := &Workspace{}, &Workspace{}
	indexed.IndexNames()
	compare := func() {
		t.Helper()
		for _, name := range []string{"", "a", "b", "old", "new"} {
			if indexed.Endpoint(name) != searched.Endpoint(name) || indexed.EndpointNamed(name) != searched.EndpointNamed(name) {
				t.Errorf("the index differs on %q", name)
			}
		}
	}
	for _, edit := range []struct {
		lane    LaneID
		id, uid string
	}{{1, "a", "old"}, {2, "b", "b"}, {1, "a", "new"}, {2, "b", "old"}, {2, "b", ""}} {
		e := &Endpoint{ID: edit.lane, PublicID: edit.id}
		e.UID = edit.uid
		searched.Put(e)
		indexed.Put(e)
		compare()
	}
	searched.Remove(1)
	indexed.Remove(1)
	compare()
}
