<?xml version="1.0" ?>
<!-- A small segmentation head. No shape depends on a constant, so it needs no .bin. -->
<net name="tiny" version="5" batch="1">
  <layers>
    <layer id="0" name="image" type="Input" precision="FP32">
      <output>
        <port id="0"><dim>1</dim><dim>3</dim><dim>64</dim><dim>64</dim></port>
      </output>
    </layer>
    <layer id="1" name="conv" type="Convolution" precision="FP32">
      <data kernel="3,3" strides="2,2" pads_begin="1,1" pads_end="1,1" dilations="1,1" group="1" output="8"/>
      <input>
        <port id="0"><dim>1</dim><dim>3</dim><dim>64</dim><dim>64</dim></port>
      </input>
      <output>
        <port id="3"><dim>1</dim><dim>8</dim><dim>32</dim><dim>32</dim></port>
      </output>
      <blobs>
        <weights offset="0" size="864"/>
        <biases offset="864" size="32"/>
      </blobs>
    </layer>
    <layer id="2" name="pool" type="Pooling" precision="FP32">
      <data kernel="2,2" strides="2,2" pool-method="max" rounding_type="floor"/>
      <input>
        <port id="0"><dim>1</dim><dim>8</dim><dim>32</dim><dim>32</dim></port>
      </input>
      <output>
        <port id="1"><dim>1</dim><dim>8</dim><dim>16</dim><dim>16</dim></port>
      </output>
    </layer>
    <layer id="3" name="scores" type="SoftMax" precision="FP32">
      <data axis="1"/>
      <input>
        <port id="0"><dim>1</dim><dim>8</dim><dim>16</dim><dim>16</dim></port>
      </input>
      <output>
        <port id="1"><dim>1</dim><dim>8</dim><dim>16</dim><dim>16</dim></port>
      </output>
    </layer>
  </layers>
  <edges>
    <edge from-layer="0" from-port="0" to-layer="1" to-port="0"/>
    <edge from-layer="1" from-port="3" to-layer="2" to-port="0"/>
    <edge from-layer="2" from-port="1" to-layer="3" to-port="0"/>
  </edges>
</net>
