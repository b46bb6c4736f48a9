package ucp

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"

	"purser/app/base/weburl"
)

// InProcess hands requests for origin straight to handler, and all others to
// next. A wallet's public address may not be reachable from inside it.
func InProcess(origin string, handler http.Handler, next http.RoundTripper) http.RoundTripper {
	if u, err := weburl.Parse(origin); err == nil {
		origin = weburl.Origin(u)
	}
	return inProcess{origin, handler, next}
}

type inProcess struct {
	origin  string
	handler http.Handler
	next    http.RoundTripper
}

func (t inProcess) RoundTrip(request *http.Request) (response *http.Response, err error) {
	if originOf(request.URL) != t.origin {
		return t.next.RoundTrip(request)
	}
	// As over a network, the handler sees the caller hang up, and none of its context's values.
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	defer context.AfterFunc(request.Context(), cancel)()
	inbound := request.Clone(ctx)
	inbound.Host, inbound.RequestURI = request.URL.Host, request.URL.RequestURI()
	if inbound.Body == nil {
		inbound.Body = http.NoBody
	}
	defer inbound.Body.Close()
	if err := request.Context().Err(); err != nil {
		return nil, err
	}
	defer func() {
		if cause := recover(); cause != nil {
			response, err = nil, fmt.Errorf("the handler panicked: %v", cause)
		}
	}()
	recorder := httptest.NewRecorder()
	t.handler.ServeHTTP(recorder, inbound)
	if err := request.Context().Err(); err != nil {
		return nil, err
	}
	response = recorder.Result()
	response.Request = request
	return response, nil
}
