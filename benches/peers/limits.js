// The limits as a k6 script: one user sends each request in turn, and checks its status.
import { check } from "k6";
import http from "k6/http";

const requests = JSON.parse(open(__ENV.REQUESTS));

export const options = { vus: 1, iterations: 1, thresholds: { checks: ["rate==1"] } };

export default function () {
  for (const { path, size, status } of requests) {
    const reply = http.post(__ENV.URL + path, "a".repeat(size));
    check(reply, { status: (it) => it.status === status });
  }
}
