<?xml version="1.0" encoding="UTF-8"?>
<grid name="frozen" format="1" model="1" discipline="easy" placement="earliest" order="fifo" routing="widest-shortest" replication="pull" eviction="lru" transfers="paced" on-failure="retry" dispatch="ready" period="0" control-latency="0" replication-period="3600" replication-threshold="3" seed="1">
  <site name="north" partners="south">
    <nodes count="2" names="north[01-02]" cores="4" memory="16gb" rate="10gbit/s" properties="ib" arch="x86" os="linux"/>
    <nodes count="2" names="gpu[1-2]" cores="2" speed="1.5" gpus="2"/>
    <storage name="north-disk" capacity="1tb" rate="2gb/s"/>
  </site>
  <site name="south">
    <nodes name="south01" cores="1"/>
    <storage name="south-disk"/>
  </site>
  <router name="core"/>
  <link from="north" to="core" rate="10gbit/s" latency="0.005">
    <daily from="08:00:00" rate="2gbit/s"/>
    <daily from="18:00:00" rate="10gbit/s"/>
  </link>
  <link from="core" to="south" rate="10mb/s"/>
  <file name="/run1" size="1gb" at="south-disk"/>
  <file name="/run2" size="2gb" at="south-disk"/>
  <fail nodes="north01" at="1800"/>
  <return nodes="north01" at="2400"/>
  <offline nodes="gpu2" at="3600"/>
  <return nodes="gpu2" at="7200"/>
  <outage site="south" at="604800" until="648000"/>
  <limit per="user" jobs="50"/>
  <queue name="fast" property="ib"/>
</grid>
<!-- A replay replaces this file only while the lines above have the SHA-256 d5746efd1a42c1acfe535409aca6d8d02627d222d079fbb60a2cb0f3cf5f71c6 -->
