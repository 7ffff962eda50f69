#include "measure/power_log.hpp"

#include "support/checks.hpp"

namespace yolo::test {
namespace {

constexpr double kMay31 = 1'780'185'600;  // `date -ud 2026-05-31 +%s`

PowerLog log_of(const std::string& content) {
  return parse_power_log(content, "log.csv", kMay31 + 15 * 3600);
}

TEST_CASE("a log gives the same joules however it was saved") {
  // 2 + t^2 watts at 0, 0.5, 1.5 and 3 s, which is 15 J.
  for (const std::string content : {
           "time,power\n0,2\n0.5,2.25\n1.5,4.25\n3,11",
           "# a logger\n0,2\n0.5,2.25\n1.5,4.25\n3,11\n",
           "\xEF\xBB\xBFTime (s);Power (W);\r\n0;2;\r\n0,5;2,250;\r\n;;\r\n1,5;4,250;\r\n3;11;\r\n",
           "sep=,\nMeter,UM25C\nStart time,12:00:00\n\n\"Power [mW]\",\"t [ms]\"\n\"2,000.0\",0\n"
           "\"2,250\",500\n\"4,250\",1500\n\"11,000\",3000\n4875,Average\n",
           "\tTime\tVoltage\tCurrent\tD+\r\ts\tV\tmA\tV\r0\t0\t5\t400\t1\r1\t0.5\t5\t450\t1\r"
           "2\t1.5\t5\t850\t1\r3\t3\t5\t2200\t1\r",
           "Zeit (s)|Leistung (\xC2\xB5W)\n3|1.1e7\n1.5|4250000\n0.5|2 250 000\n0|2.000.000\n",
           "elapsed,reading,note\n0 s,2 W,\"a\n\"\"b\"\"\"\n0.2 s,N/A\n0.5 s,2250 mW\n"
           "elapsed,reading,note\n1.5 s,4.25W\n3 s,11 W\n3.",
           "Date,Time,Energy (Wh),Power factor,Active power\n1/2/2026,11:59:59 PM,0,1,2\n"
           "1/2/2026,11:59:59.5 PM,0,1,2.25\n1/3/2026,12:00:00.5 AM,0,1,4.25\n"
           "1/3/2026,12:00:02 AM,0,1,11\n",
           "time,power\xEF\xBC\x88W\xEF\xBC\x89\n46173.5,2\n46173.500005787037,2.25\n"
           "46173.500017361111,4.25\n46173.500034722222,11\n",
           "Time,Voltage (V),Current (A),PF\n0,200,0.02,0.5\n0.5,200,0.045,0.25\n"
           "1.5,200,0.0425,-0.5\n3,200,0.055,1\n",
           "s,V,mA,Current limit (A),Power factor (%)\n0,200,20,1,50\n0.5,200,45,1,25\n"
           "1.5,200,42.5,1,50\n3,200,55,1,100\n",
           "s, power.draw [W], power.limit [W]\n0, 2 W, 70 W\n0.5, 2.25 W, 70 W\n"
           "1.5, 4.25 W, 70 W\n3, 11 W, 70 W\n",
           "time,watts\n59:59.0,2\n59:59.5,2\n59:59.5,2.5\n00:00.5,4.25\n00:02.0,11\n",
           "timestamp,power_w\n1780185600000,2\n1780185601500,4.25\n1780185600500,2.25\n"
           "1780185603000,11\n",
       }) {
    CAPTURE(content);
    const PowerLog log = log_of(content);
    REQUIRE(log.rails.size() == 1);
    CHECK(log.extent.seconds() == doctest::Approx(3));
    CHECK(integrate(log.rails.front().readings) == doctest::Approx(15));
  }
}

TEST_CASE("a log's clock becomes Unix time") {
  const auto start_of = [](const std::string& stamp) {
    return log_of("time;W\n" + stamp + ";1").extent.from - kMay31;
  };
  CHECK(start_of("2026-05-31T00:00:01.25Z") == 1.25);
  CHECK(start_of("2026-05-31 02:00:01,25 +02:00") == 1.25);
  CHECK(start_of("2026/05/30 18:30:00-0530") == 0);
  CHECK(start_of("2024-02-29 00:00:00 UTC") == 1'709'164'800 - kMay31);
  CHECK(start_of("1780185605.5") == 5.5);
  CHECK(start_of("14:00:00Z") == 14 * 3600);
  CHECK(start_of("23:00:00Z") == -3600);
}

TEST_CASE("periods are in a log's own seconds, or by its clock") {
  const PowerLog elapsed = log_of("ms,W\n100000,1\n160000,1");
  CHECK(elapsed.period("110..120.5").from == 110);
  CHECK(elapsed.period("110..120.5").to == 120.5);
  for (const char* range : {"110", "120..110", "a..b", "12:00:00..12:00:01"})
    CHECK_CONTAINS(error_of([&] { elapsed.period(range); }), range);

  const PowerLog dated = log_of("time,W\n2026-05-30 23:59:50Z,1\n2026-05-31 00:01:00Z,1");
  for (const char* range : {"5..40", "23:59:55..00:00:30"}) {
    CHECK(dated.period(range).from - kMay31 == -5);
    CHECK(dated.period(range).seconds() == 35);
  }
}

TEST_CASE("a log's columns of power are rails, and are not added unasked") {
  const PowerLog log = log_of("time,board (W),core (mW)\n0,5,900\n1,5,900\n2,5,900");
  CHECK(!report_power(log.rails, {}, log.extent, {}).total);
  CHECK(report_power(log.rails, {}, log.extent, {"core (mW)"}).total.value().watts ==
        doctest::Approx(0.9));
}

TEST_CASE("a log that is unclear is refused, with the line and the cause") {
  for (const auto& refused : std::vector<std::pair<std::string, std::string>>{
           {"", "has no header"},
           {"time,energy (Wh)\n0,1\n1,2", "has no header"},
           {"time,voltage,current\n0,5,400", "has no header"},
           {"s,V,A,PF\n0,230,1,43", "for percent"},
           {"time,W\n", "has no readings"},
           {std::string("t\0,\0W\0", 6), "UTF-16"},
           {"time,W\n0,1\n1,OL\n2,1", "log.csv:3: \"OL\" is not a number"},
           {"time,W\n0,1\n1,5 V", "log.csv:3: \"5 V\" is not a number"},
           {"time,W\n0,1\n1;5\n2,1", "log.csv:3: \"1;5\" is not divided"},
           {"time,W\n0,1\n5,1\n0,1", "log.csv:4: \"0\" goes back in time"},
           {"time,W\n0,5,25\n", "log.csv:2: has more numbers than headings"},
           {"time,mW\n0,\"1,250\"", "decimals or thousands"},
           {"time;mW\n0;1.250", "decimals or thousands"},
           {"time,power\n0,5250", "needs a unit"},
           {"time,W\n31.05.2026 14:03,1", "with seconds"},
           {"time,W\n1/2/2026 10:00:00,1\n2/2/2026 10:00:01,1", "does not follow on"},
       }) {
    CHECK_CONTAINS(error_of([&] { log_of(refused.first); }), refused.second);
  }
}

}  // namespace
}  // namespace yolo::test
