package transfer_test

import (
	"bufio"
	"io"
	"net/http"
	"os"
	"strings"
	"testing"

	"pith/internal/testkit/pithtest"
	. "pith/internal/testkit/servertest"
)

// postInBackground sends a body that ends only when the test does, and returns its writer.
func postInBackground(t *testing.T, url string, header ...string) io.Writer {
	body, sender := io.Pipe()
	request := Must(http.NewRequestWithContext(t.Context(), http.MethodPost, url, body))
	for i := 0; i < len(header); i += 2 {
		request.Header.Set(header[i], header[i+1])
	}
	t.Cleanup(func() { sender.CloseWithError(io.ErrUnexpectedEOF) })
	go func() {
		if answer, err := http.DefaultClient.Do(request); err == nil {
			answer.Body.Close()
		}
	}()
	return sender
}

// pastBuffers is more than loopback's buffers hold, so a write of it returns only once the server is reading.
const pastBuffers = 24 << 20

func TestAnUploadHasNoFileThatAKillWouldLeave(t *testing.T) {
	in := Start(t)
	ann, folder := NewReader(t, in, "ann", "member"), t.TempDir()
	t.Setenv("TMPDIR", folder)
	form, _, _ := strings.Cut(UploadForm(strings.Repeat("e.com/1\n", pastBuffers/8)), "\r\n--part--")
	Must(io.WriteString(postInBackground(t, in.Base+"/-/import", "Cookie", ann.Cookies, "Content-Type", UploadType), form))
	Must(io.WriteString(postInBackground(t, in.Base+ImportPath, "Authorization", "Bearer "+in.Token), form))
	Same(t, "files with a name", len(Must(os.ReadDir(folder))), 0)
}

func TestAnImportStopsWhenItsClientHangsUp(t *testing.T) {
	t.Parallel()
	const rows = 50_000
	in := Start(t, "--user-limit", "off", "--address-limit", "off")
	ann := in.Member(t, "ann")
	// This takes one of the members' two places, so the other is free again only once the import has ended.
	Must(postInBackground(t, in.Base+ImportPath, "Authorization", "Bearer "+ann.Token).Write(make([]byte, pastBuffers)))
	request := Must(http.NewRequestWithContext(t.Context(), http.MethodPost, in.Base+ImportPath+"?stream=true", strings.NewReader(numberedRows("key,url", "k%d,e.com", rows))))
	request.Header.Set("Authorization", "Bearer "+ann.Token)
	answer := Must(http.DefaultClient.Do(request))
	Must(bufio.NewReader(answer.Body).ReadString('\n'))
	answer.Body.Close()
	pithtest.Eventually(t, "the import has ended", func() bool {
		return ann.Do(t, http.MethodPost, ImportPath+"?dry_run=true", "e.com").Status == http.StatusOK
	})
	in.ExpectStatus(t, "k49999", http.StatusNotFound)
}
