package e2e

import (
	"bufio"
	"bytes"
	byteorder "encoding/binary"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"time"

	"google.golang.org/protobuf/encoding/protodelim"
	"google.golang.org/protobuf/proto"

	"flinkctl/internal/hadooprpc"
	"flinkctl/internal/hadooprpc/rpcpb"
	"flinkctl/internal/testcluster"
	"flinkctl/internal/text"
	"flinkctl/internal/yarn/yarnpb"
)

const jobsEach = 10

// simulatedFleet gives the scale that one machine cannot: canned answers of a ResourceManager and of
// JobManagers, each on a loopback port of its own. The first few JobManagers hang.
type simulatedFleet struct {
	mu       sync.Mutex
	reports  []*yarnpb.Report
	listings int
	detailed map[string]bool // the jobs that were asked about
}

func fleetUser(u *user, applications, hung int) (*user, *simulatedFleet) {
	f := &simulatedFleet{detailed: map[string]bool{}}
	for i := range applications {
		server := httptest.NewServer(f.jobManager(i, i < hung))
		u.Cleanup(func() { server.CloseClientConnections(); server.Close() })
		f.reports = append(f.reports, &yarnpb.Report{
			Id: &yarnpb.AppID{ClusterTimestamp: new(int64(1)), Sequence: new(int32(i + 1))}, Name: new(fmt.Sprint("team-", i)), Type: new("Apache Flink"),
			User: new(testcluster.Alice), Queue: new("root.default"), State: yarnpb.State_RUNNING.Enum(), Started: new(time.Now().Add(-time.Hour).UnixMilli()),
			MasterHost: new("127.0.0.1"), MasterPort: new(int32(server.Listener.Addr().(*net.TCPAddr).Port)), MasterUrl: &server.URL,
		})
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	u.must(err)
	web := httptest.NewServer(http.NotFoundHandler())
	u.Cleanup(func() { _ = listener.Close(); web.Close() })
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			go f.resourceManager(conn)
		}
	}()
	const property = "<property><name>%s</name><value>%s</value></property>"
	u.write("hadoop/core-site.xml", fmt.Sprintf("<configuration>"+property+"</configuration>", "fs.defaultFS", "file:///"))
	u.write("hadoop/yarn-site.xml", fmt.Sprintf("<configuration>"+property+property+"</configuration>",
		"yarn.resourcemanager.address", listener.Addr(), "yarn.resourcemanager.webapp.address", web.Listener.Addr()))
	return u.with("HADOOP_CONF_DIR="+u.path("hadoop"), "HADOOP_USER_NAME="+testcluster.Alice), f
}

func (f *simulatedFleet) resourceManager(conn net.Conn) {
	defer conn.Close()
	in := bufio.NewReader(conn)
	_, _ = in.Discard(len(hadooprpc.Preamble))
	for size := uint32(0); byteorder.Read(in, byteorder.BigEndian, &size) == nil; {
		var packet, out bytes.Buffer
		var header rpcpb.PacketHeader
		var call rpcpb.CallHeader
		_, _ = io.CopyN(&packet, in, int64(size))
		if protodelim.UnmarshalFrom(&packet, &header) != nil || header.GetCallId() < 0 || protodelim.UnmarshalFrom(&packet, &call) != nil {
			continue // the greeting
		}
		_, _ = protodelim.MarshalTo(&out, &rpcpb.ReplyHeader{CallId: new(uint32(header.GetCallId()))})
		_, _ = protodelim.MarshalTo(&out, f.answer(call.GetMethod(), &packet))
		_, _ = conn.Write(append(byteorder.BigEndian.AppendUint32(nil, uint32(out.Len())), out.Bytes()...))
	}
}

func (f *simulatedFleet) answer(method string, request *bytes.Buffer) proto.Message {
	f.mu.Lock()
	defer f.mu.Unlock()
	switch method {
	case "getApplications":
		f.listings++
		return &yarnpb.ListReply{Reports: slices.DeleteFunc(slices.Clone(f.reports), func(r *yarnpb.Report) bool { return r.GetState() != yarnpb.State_RUNNING })}
	case "getApplicationReport":
		var asked yarnpb.ReportRequest
		_ = protodelim.UnmarshalFrom(request, &asked)
		return &yarnpb.ReportReply{Report: f.reports[asked.GetId().GetSequence()-1]}
	}
	return &yarnpb.Empty{}
}

func (f *simulatedFleet) kill(number int) {
	f.mu.Lock()
	defer f.mu.Unlock()
	killed := proto.CloneOf(f.reports[number])
	killed.State = yarnpb.State_KILLED.Enum()
	f.reports[number] = killed
}

func (f *simulatedFleet) jobManager(number int, hangs bool) http.Handler {
	jobs := make([]string, jobsEach)
	for i := range jobs {
		jobs[i] = fmt.Sprintf(`{"jid":"%016x%016x","name":"pipeline-%d-%d","state":"RUNNING","start-time":%d,"end-time":-1,"tasks":{"total":8,"running":8}}`,
			number+1, i, number, i, time.Now().Add(-time.Hour).UnixMilli())
	}
	overview := `{"jobs":[` + strings.Join(jobs, ",") + `]}`
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		job, detail, _ := strings.Cut(strings.TrimPrefix(r.URL.Path, "/jobs/"), "/")
		switch {
		case hangs:
			<-r.Context().Done()
		case job == "overview":
			fmt.Fprint(w, overview)
		case job == "":
			fmt.Fprint(w, text.Either(detail == "overview", `{"flink-version":"1.20.1","taskmanagers":4,"slots-total":40}`, "[]"))
		default:
			f.mu.Lock()
			f.detailed[job] = true
			f.mu.Unlock()
			fmt.Fprint(w, jobDetail(detail))
		}
	})
}

func jobDetail(path string) string {
	switch {
	case path == "":
		return `{"vertices":[{"id":"a","name":"Source: in","parallelism":4,"status":"RUNNING","tasks":{"RUNNING":4}},
			{"id":"b","name":"Sink: out","parallelism":4,"status":"RUNNING","tasks":{"RUNNING":4}}],"plan":{"nodes":[{"id":"b","inputs":[{"id":"a"}]}]}}`
	case path == "metrics":
		return `[{"id":"numRestarts","value":"0"}]`
	case strings.HasSuffix(path, "/metrics"):
		return `[{"id":"Source__in.numRecordsOutPerSecond","sum":1200},{"id":"numRecordsOutPerSecond","sum":1200}]`
	}
	return `{}`
}

// asked returns how often the applications were listed, and how many jobs were asked about.
func (f *simulatedFleet) asked() (listings, jobs int) {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.listings, len(f.detailed)
}
