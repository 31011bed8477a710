package webhook

import (
	"crypto/sha256"
	"encoding/binary"
)

// TransformID tells apart the transforms that one endpoint has had. It is 0 for none.
type TransformID int64

// TransformID returns the id of the endpoint's present transform. It follows from the text, so every node knows it.
func (e *Endpoint) TransformID() TransformID {
	if e.Transform == "" {
		return 0
	}
	sum := sha256.Sum256([]byte(e.Transform))
	return TransformID(binary.BigEndian.Uint64(sum[:])>>1 | 1)
}

// MaxTransformed returns the largest body that a transform may make of data of a size.
// It depends on no setting, so a body that could be made once can always be made again.
func MaxTransformed(dataSize int) int { return 2*dataSize + 32<<10 }

// TransformToResend returns the transform for a resend of a delivery: its own, unless that failed and so made no body.
// The endpoint is nil for a callback.
func (d *Delivery) TransformToResend(e *Endpoint) TransformID {
	if d.Cause == CauseTransform && e != nil {
		return e.TransformID()
	}
	return d.Transform
}

// WithBody returns a copy of the delivery that holds its transform's value.
func (d *Delivery) WithBody(transformed []byte) *Delivery {
	d = new(*d)
	d.Transformed = transformed
	return d
}
