package flinkrest

import (
	"bytes"
	"context"
	"crypto/rand"
	"encoding/hex"
	"io"
	"mime/multipart"
	"net/http"
	"net/url"
	"path"
)

// NewID returns a random id for a job or a trigger. Choosing it on this side makes a request whose
// reply is lost findable.
func NewID() string {
	id := make([]byte, 16)
	_, _ = rand.Read(id)
	return hex.EncodeToString(id)
}

// UploadJar stores a jar in the JobManager and returns its id there.
func (c Client) UploadJar(ctx context.Context, jar io.Reader) (string, error) {
	var frame bytes.Buffer
	form := multipart.NewWriter(&frame)
	_, _ = form.CreateFormFile("jarfile", "job.jar")
	head := bytes.NewReader(bytes.Clone(frame.Bytes()))
	frame.Reset()
	_ = form.Close()
	var reply struct{ Filename string }
	err := c.exchange(ctx, http.MethodPost, "/jars/upload", form.FormDataContentType(), io.MultiReader(head, jar, &frame), &reply)
	return path.Base(reply.Filename), err
}

// JarRun holds only fields that every supported version knows, since 1.18 refuses others.
type JarRun struct {
	JobID          string            `json:"jobId"`
	Class          string            `json:"entryClass,omitempty"`
	Args           []string          `json:"programArgsList,omitempty"`
	Parallelism    int               `json:"parallelism,omitempty"`
	SavepointPath  string            `json:"savepointPath,omitempty"`
	AllowUnclaimed bool              `json:"allowNonRestoredState"`
	Settings       map[string]string `json:"flinkConfiguration"`
}

// RunJar calls main() in the JobManager, and returns when main() does.
func (c Client) RunJar(ctx context.Context, jarID string, run JarRun) error {
	return c.callPatiently(ctx, http.MethodPost, "/jars/"+url.PathEscape(jarID)+"/run", run, nil)
}

// DeleteJar removes an uploaded jar. Jobs that started from it have their own copy.
func (c Client) DeleteJar(ctx context.Context, jarID string) error {
	return c.call(ctx, http.MethodDelete, "/jars/"+url.PathEscape(jarID), nil, nil)
}
