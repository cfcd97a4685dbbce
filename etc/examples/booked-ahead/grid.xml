<grid name="booked-ahead" transfers="eager" on-failure="drop">
  <site name="a"><nodes count="1" cores="1"/></site>
  <site name="b"><storage name="b-disk"/></site>
  <site name="c"><nodes count="1" cores="2"/></site>
  <site name="d"><storage name="d-disk"/></site>
  <router name="r"/>
  <link from="b" to="r" rate="20mb/s"/>
  <link from="d" to="r" rate="20mb/s"/>
  <link from="r" to="a" rate="10mb/s"/>
  <link from="r" to="c" rate="20mb/s"/>
  <file name="f" size="1000mb" at="b-disk"/>
  <file name="g" size="3000mb" at="b-disk"/>
  <file name="h" size="1500mb" at="d-disk"/>
</grid>
